// Plans with one set of values.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "server/engine/plan_chooser.h"

namespace sktune {

/// It holds all that it needs, so that neither new values nor a new plan can pull anything from
/// under a run. Only a `PlanRun` can run it.
class Binding {
 public:
  Binding() = default;
  /// The plan that `plans` chooses, without values.
  Binding(PlanSlot& slot, PlanChooser& plans, Runs runs)
      : slot_(&slot), plan_(plans.to_run(slot, runs)), is_kept_(plans.keeps()) {}

 private:
  friend class Bindings;
  friend class PlanRun;

  PlanSlot* slot_ = nullptr;
  std::shared_ptr<const ActivePlan> plan_;
  bool is_kept_ = false;
  std::shared_ptr<const Runner> runner_;
  bool is_reference_ = false;  ///< The plan could not take the values.
};

/// One set of values, bound to the latest plan of each slot that it was run by. Thread-safe.
class Bindings {
 public:
  /// `values` are the same whenever `slot` is.
  [[nodiscard]] Binding bind(PlanSlot& slot, PlanChooser& plans, Runs runs,
                             const std::shared_ptr<const ValueArray>& values);
  void drop(const PlanSlot& slot);

 private:
  std::mutex mutex_;
  std::map<const PlanSlot*, Binding> latest_;
};

}  // namespace sktune
