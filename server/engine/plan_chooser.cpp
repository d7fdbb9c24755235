#include "server/engine/plan_chooser.h"

namespace sktune {

std::shared_ptr<const ActivePlan> PlanChooser::to_run(PlanSlot& slot, Runs runs) {
  if (!keeps_) return runs == Runs::often ? slot.current() : slot.current_or_quickest();
  const std::scoped_lock lock(mutex_);
  auto& kept = plans_[&slot];
  return kept ? kept : kept = slot.current();
}

std::shared_ptr<const ActivePlan> PlanChooser::to_report(PlanSlot& slot) {
  const std::scoped_lock lock(mutex_);
  const auto& kept = plans_[&slot];
  return kept ? kept : slot.current();
}

std::shared_ptr<const Outlook> PlanChooser::outlook(PlanSlot& slot) {
  if (!keeps_) return slot.outlook();
  const std::scoped_lock lock(mutex_);
  auto& kept = outlooks_[&slot];
  return kept ? kept : kept = slot.outlook();
}

}  // namespace sktune
