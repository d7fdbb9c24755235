#include "server/engine/operator.h"

#include <utility>

#include "kernels/packing.h"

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

PlanStatus Operator::Binding::conclude(bool followed) const {
  if (plan->status.source == PlanSource::estimated && !plan->text.empty()) slot->want_tuning();
  return followed ? plan->status : slot->stand_in_for(*plan);
}

Operator::Operator(std::shared_ptr<SharedPattern> pattern, ValueArray values, PlanChooser& plans,
                   Team& team)
    : pattern_(std::move(pattern)),
      plans_(&plans),
      team_(&team),
      values_{std::make_shared<ValueArray>(std::move(values))} {}

const std::shared_ptr<const ValueArray>& Operator::values(bool transposed) {
  if (!transposed) return values_[0];
  std::call_once(transposed_, [&] {
    values_[1] = std::make_shared<ValueArray>(
        gather(*values_[0], pattern_->direction(true).sources, *team_));
  });
  return values_[1];
}

Operator::Binding Operator::bind(const Use& use, Runs runs) {
  PlanSlot& place = slot(use);
  const std::scoped_lock lock(mutex_);
  const auto plan = plans_->to_run(place, runs);
  Binding& binding = bindings_[&place];
  if (binding.plan == plan) return binding;
  binding = {};  // Its memory may be needed for the new one.
  const auto& oriented = values(use.transposed);
  return binding = {&place, plan, oriented, plan->schedule->bind(oriented)};
}

std::shared_ptr<const Outlook> Operator::outlook(bool transposed) const {
  return plans_->outlook(slot({transposed}));
}

Operator::ResidentBinding Operator::bind_resident(bool transposed) {
  const std::scoped_lock lock(mutex_);
  const auto latest = outlook(transposed);
  ResidentBinding& binding = resident_bindings_.at(transposed ? 1 : 0);
  if (binding.outlook == latest) return binding;
  binding.stage.reset();
  binding.outlook.reset();
  return binding = {latest, latest->layout().bind(*values(transposed))};
}

}  // namespace sktune
