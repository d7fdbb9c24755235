#include "server/engine/chain_handle.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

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
  if (!matrix.values) throw Error(Code::invalid_argument, "NO_VALUES", "the update has no values");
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

void tune_all(const std::vector<PlanSlot*>& all, const TuneRequest& request,
              const ProgressCallback& progress) {
  for (double done = 0; PlanSlot * slot : all) {
    slot->tune(request.effort, request.force, [&](const Progress& own) {
      if (progress) progress({own.phase, (done + own.fraction) / static_cast<double>(all.size())});
    });
    ++done;
  }
}

PlanReport report_all(const std::vector<PlanSlot*>& all, PlanChooser& plans) {
  std::optional<PlanReport> worst;
  std::vector<PlanStatus> statuses;
  std::vector<std::string> texts;
  for (PlanSlot* slot : all) {
    PlanReport report = slot->report(*plans.to_report(*slot));
    statuses.push_back(report.status);
    texts.push_back(report.plan);
    if (!worst || report.status.source < worst->status.source) worst = std::move(report);
  }
  worst->status = combine(statuses);
  worst->plan = fmt::to_string(fmt::join(texts, "\n"));
  return *std::move(worst);
}

void check_shapes(const MatrixSummary& summary, const RunRequest& request) {
  if (request.values != nullptr && summary.operation != "lu" &&
      summary.operation != "tridiagonal") {
    throw Error(Code::invalid_argument, "WRONG_HANDLE",
                "only an LU and tridiagonal systems take values with a solve");
  }
  const Use& use = request.use;
  check_use(use);
  const std::size_t row_bytes = use.rhs_count * summary.element_bytes();
  const bool fits = request.b.size() == summary.input_rows(use) * row_bytes &&
                    request.x.size() == summary.output_rows(use) * row_bytes &&
                    (request.initial.empty() || request.initial.size() == request.x.size());
  if (fits) return;
  throw Error(Code::invalid_argument, "BAD_SHAPE",
              fmt::format("b must hold {0} x {2} values, and x {1} x {2}", summary.input_rows(use),
                          summary.output_rows(use), use.rhs_count));
}

void check_has_no_task(const MatrixSummary& summary, const RunRequest& request) {
  if (!request.product && !request.iteration && request.initial.empty()) return;
  throw Error(Code::invalid_argument, "WRONG_HANDLE",
              fmt::format("products and iterations need a general matrix, and this handle is {}",
                          summary.operation));
}

void check_use(const Use& use) {
  if (use.rhs_count < 0 || use.rhs_count > max_rhs_count) {
    throw Error(Code::resource_exhausted, "TOO_LARGE",
                fmt::format("a call takes up to {} right-hand sides, not {}", max_rhs_count,
                            use.rhs_count));
  }
}

void check_backward_error(double error, double bound) {
  if (error <= bound) return;
  throw Error(Code::internal, "VERIFY_FAILED",
              fmt::format("the backward error is {:.2e}, past the bound of {:.2e}", error, bound));
}

}  // namespace sktune
