#include "server/engine/operator.h"

#include <utility>

#include "kernels/packing.h"

namespace sktune {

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

Binding Operator::bind(const Use& use, Runs runs) {
  return bindings_.bind(slot(use), *plans_, runs, values(use.transposed));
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
