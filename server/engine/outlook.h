// What one application of an operation is expected to cost on each side, and its plan for an
// iteration whose vectors stay on the GPU.
#pragma once

#include <limits>
#include <mutex>

#include "kernels/resident.h"
#include "server/engine/handle.h"

namespace sktune {

/// Thread-safe once it is filled in.
struct Outlook {
  /// Made when it is first asked for. Throws an `Error` if the plan can't run.
  [[nodiscard]] const Layout& layout() const {
    const std::scoped_lock lock(mutex_);
    if (!layout_) layout_.emplace(way, plan);
    return *layout_;
  }

  double host_seconds = 0;
  double device_seconds = std::numeric_limits<double>::infinity();
  ResidentWay way;
  Plan plan;
  PlanStatus status;

 private:
  mutable std::mutex mutex_;
  mutable std::optional<ResidentLayout> layout_;
};

}  // namespace sktune
