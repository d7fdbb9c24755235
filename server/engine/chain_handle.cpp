#include "server/engine/chain_handle.h"

#include <algorithm>
#include <utility>

#include "server/engine/checks.h"
#include "server/engine/plan_group.h"
#include "sktune/error.h"

namespace sktune {

ChainHandle::Structure ChainHandle::Structure::of(const std::shared_ptr<SharedPattern>& only,
                                                  ValueOrder order, Part taken, bool keep_plan) {
  return {only->summary(), only->pattern(), std::move(order), taken, {only}, {Link()}, keep_plan};
}

ChainHandle::ChainHandle(Services& services, Structure structure)
    : services_(&services), structure_(std::move(structure)), plans_(structure_.keep_plan) {}

void ChainHandle::update_values(ValueArray values) {
  replace_values(std::move(values), structure_.order);
}

void ChainHandle::update_values(MatrixInput matrix) {
  check_has_values(matrix);
  const ValueOrder order =
      order_within(canonicalize(matrix, structure_.taken), *structure_.pattern);
  replace_values(std::move(*matrix.values), order);
}

IncompleteFactors ChainHandle::factor(ValueArray values) const {
  structure_.factors.front()->check_values(values);
  IncompleteFactors only;
  only.factors.push_back(std::move(values));
  return only;
}

void ChainHandle::replace_values(ValueArray given, const ValueOrder& order) {
  auto [factors, shift] = factor(arrange(std::move(given), order, summary().precision));
  std::vector<std::shared_ptr<Operator>> operators;
  for (std::size_t index = 0; index < factors.size(); ++index) {
    operators.push_back(std::make_shared<Operator>(
        structure_.factors[index], std::move(factors[index]), plans_, services_->hardware.team));
  }
  const std::scoped_lock lock(mutex_);
  operators_.swap(operators);
  shift_ = shift;
}

std::vector<ChainHandle::Link> ChainHandle::links(bool transposed) const {
  std::vector<Link> links = structure_.links;
  if (!transposed) return links;
  std::ranges::reverse(links);
  for (Link& link : links) link.transposed = !link.transposed;
  return links;
}

Chain ChainHandle::chain(bool transposed) const {
  const std::scoped_lock lock(mutex_);
  if (operators_.empty()) {
    throw Error(Code::failed_precondition, "NO_VALUES",
                "the matrix was sent as a bare pattern: send its values before solving");
  }
  Chain chain{{}, shift_};
  for (const Link link : links(transposed)) {
    chain.steps.push_back({operators_[link.factor], link.transposed});
  }
  return chain;
}

std::vector<PlanSlot*> ChainHandle::slots(const Use& use) const {
  check_use(use);
  std::vector<PlanSlot*> slots;
  for (const Link link : links(use.transposed)) {
    slots.push_back(&structure_.factors[link.factor]->slot({link.transposed, use.rhs_count}));
  }
  return slots;
}

PlanReport ChainHandle::tune(const TuneRequest& request, const ProgressCallback& progress) {
  tune_all(slots(request.use), request, progress);
  return report(request.use);
}

PlanReport ChainHandle::report(const Use& use) {
  return report_all(slots(use), plans_);
}

}  // namespace sktune
