// A pattern's plan slots, which are made when they are first asked for.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "server/engine/plan_slot.h"

namespace sktune {

/// The class of right-hand-side counts that share a plan, named by the count that is timed.
inline int rhs_class_of(std::int64_t rhs_count) {
  if (rhs_count <= 1) return 1;
  return rhs_count < 16 ? 8 : 64;
}

/// Thread-safe.
class SlotTable {
 public:
  explicit SlotTable(Services& services) : services_(&services) {}

  /// `way` tells the owner's operations apart, and `recipe()` describes this one, all but the key's
  /// `rhs_class`.
  template <class Describe>
  [[nodiscard]] PlanSlot& get(int way, std::int64_t rhs_count, const Describe& recipe) {
    const int rhs_class = rhs_class_of(rhs_count);
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<PlanSlot>& slot = slots_[{way, rhs_class}];
    if (!slot) {
      PlanSlot::Recipe own = recipe();
      own.key.rhs_class = rhs_class;
      slot = std::make_shared<PlanSlot>(*services_, std::move(own));
    }
    return *slot;
  }

 private:
  Services* services_;
  std::mutex mutex_;
  std::map<std::pair<int, int>, std::shared_ptr<PlanSlot>> slots_;
};

}  // namespace sktune
