// What one application of an operation is expected to cost on each side, and its plan for an
// iteration whose vectors stay on the GPU.
#pragma once

#include <limits>
#include <mutex>

#include "kernels/operation.h"
#include "kernels/resident.h"
#include "server/engine/stored_plan.h"

namespace sktune {

/// Thread-safe.
class Outlook {
 public:
  /// From the stored races, which count as `stored_source`, or else estimated.
  Outlook(const Operation& operation, ResidentWay way, const StoredPlan& stored,
          PlanSource stored_source);

  /// Made when it is first asked for. Throws an `Error` if the plan can't run.
  [[nodiscard]] const Layout& layout() const;

  double host_seconds = 0;
  double device_seconds = std::numeric_limits<double>::infinity();
  PlanStatus status;

 private:
  void estimate(const Operation& operation, int threads);
  bool read(const StoredPlan& stored, std::int64_t level_count);

  ResidentWay way_;
  Plan plan_;
  mutable std::mutex mutex_;
  mutable std::optional<ResidentLayout> layout_;
};

}  // namespace sktune
