#include "server/engine/triangle_handle.h"

#include <fmt/format.h>

#include <utility>

#include "kernels/stopwatch.h"
#include "kernels/triangular/reference.h"
#include "sktune/error.h"

namespace sktune {
namespace {

ValueArray gather(const ValueArray& values, std::span<const Index> sources, Team& team) {
  return std::visit(
      [&]<class Real>(const Buffer<Real>& reals) -> ValueArray {
        Buffer<Real> gathered(sources.size());
        team.for_pieces(std::ssize(sources), 1 << 16, [&](std::int64_t first, std::int64_t end) {
          for (auto place = first; place < end; ++place) gathered[place] = reals[sources[place]];
        });
        return gathered;
      },
      values);
}

void check_use(const Use& use) {
  if (use.rhs_count < 0 || use.rhs_count > max_rhs_count) {
    throw Error(Code::resource_exhausted, "TOO_LARGE",
                fmt::format("a call takes up to {} right-hand sides, not {}", max_rhs_count,
                            use.rhs_count));
  }
}

class TriangleHandle : public Handle {
 public:
  TriangleHandle(Services& services, std::shared_ptr<Triangle> triangle, ValueOrder order,
                 const TriangleOptions& options)
      : services_(&services),
        triangle_(std::move(triangle)),
        order_(std::move(order)),
        options_(options) {}

  [[nodiscard]] const MatrixSummary& summary() const override { return triangle_->summary(); }

  RunResult run(const RunRequest& request) override {
    check_use(request.use);
    const std::size_t bytes = summary().rows * request.use.rhs_count * bytes_of(options_.precision);
    if (request.b.size() != bytes || request.x.size() != bytes) {
      throw Error(Code::invalid_argument, "BAD_SHAPE",
                  fmt::format("b and x must each hold {} x {} values", summary().rows,
                              request.use.rhs_count));
    }
    PlanSlot& slot = triangle_->slot(request.use);
    const Binding binding = bind(slot, request.use.transposed);

    RunResult result{binding.plan->status, 0, {}, {}};
    {
      const auto admission = services_->pacer.admit_solve();
      const Stopwatch stopwatch;
      const bool followed = binding.runner->run(request.b, request.x);
      result.run_seconds = stopwatch.seconds();
      if (!followed) result.plan = slot.stand_in_for(*binding.plan);
    }
    if (request.measure_error || request.verify) assess(request, *binding.values, result);
    if (result.plan.source == PlanSource::estimated && bytes > 0) slot.want_tuning();
    return result;
  }

  void update_values(ValueArray values) override { replace_values(std::move(values), order_); }

  void update_values(MatrixInput matrix) override {
    if (!matrix.values)
      throw Error(Code::invalid_argument, "NO_VALUES", "the update has no values");
    const ValueOrder order =
        order_within(canonicalize(matrix, options_.take_triangle ? options_.part : Part::whole),
                     triangle_->pattern());
    replace_values(std::move(*matrix.values), order);
  }

  PlanReport tune(const TuneRequest& request, const ProgressCallback& progress) override {
    check_use(request.use);
    triangle_->slot(request.use).tune(request.effort, request.force, progress);
    return report(request.use);
  }

  PlanReport report(const Use& use) override {
    check_use(use);
    PlanSlot& slot = triangle_->slot(use);
    std::unique_lock lock(mutex_);
    const auto plan = plan_in(slot);
    lock.unlock();
    return slot.report(*plan);
  }

 private:
  /// A solve holds its own copy, so an update or a new plan can't pull anything from under it.
  struct Binding {
    std::shared_ptr<const ActivePlan> plan;
    std::shared_ptr<const ValueArray> values;
    std::shared_ptr<const Runner> runner;  ///< Null after an update.
  };

  std::shared_ptr<const ActivePlan> plan_in(PlanSlot& slot) {
    const auto& used = bindings_[&slot].plan;
    return used && options_.keep_plan ? used : slot.current();
  }

  Binding bind(PlanSlot& slot, bool transposed) {
    const std::scoped_lock lock(mutex_);
    if (!values_[0]) {
      throw Error(Code::failed_precondition, "NO_VALUES",
                  "the matrix was sent as a bare pattern: send its values before solving");
    }
    auto plan = options_.keep_plan ? plan_in(slot) : slot.current_or_quickest();
    Binding& binding = bindings_[&slot];
    if (binding.runner && binding.plan == plan) return binding;

    std::shared_ptr<const ValueArray>& values = values_.at(transposed ? 1 : 0);
    if (!values) {
      values = std::make_shared<ValueArray>(
          gather(*values_[0], triangle_->direction(true).sources, services_->hardware.team));
    }
    binding.runner.reset();  // Its memory may be needed for the new one.
    binding = {plan, values, plan->schedule->bind(values)};
    return binding;
  }

  void replace_values(ValueArray given, const ValueOrder& order) {
    auto values =
        std::make_shared<ValueArray>(arrange(std::move(given), order, options_.precision));
    triangular::check_values(triangle_->direction(false).operation->sweep(), *values,
                             services_->hardware.team);
    const std::scoped_lock lock(mutex_);
    values_ = {std::move(values), nullptr};
    for (auto& [slot, binding] : bindings_) binding = {binding.plan, nullptr, nullptr};
  }

  void assess(const RunRequest& request, const ValueArray& values, RunResult& result) const {
    const triangular::Sweep& sweep =
        triangle_->direction(request.use.transposed).operation->sweep();
    Team& team = services_->hardware.team;
    const double error = triangular::backward_error(sweep, values, request.b, request.x, team);
    result.backward_error = error;
    if (!request.verify) return;

    Buffer<std::byte> reference(request.x.size());
    triangular::solve_by_reference(sweep, values, request.b, reference);
    result.reference_difference =
        triangular::relative_difference(options_.precision, request.x, reference, team);
    const double bound = triangular::backward_error_bound(sweep, options_.precision);
    if (error > bound) {
      throw Error(
          Code::internal, "VERIFY_FAILED",
          fmt::format("the backward error is {:.2e}, past the bound of {:.2e}", error, bound));
    }
  }

  Services* services_;
  std::shared_ptr<Triangle> triangle_;
  ValueOrder order_;
  TriangleOptions options_;

  std::mutex mutex_;
  /// In the pattern's order, and in its transpose's once that has been solved with.
  std::array<std::shared_ptr<const ValueArray>, 2> values_;
  std::map<const PlanSlot*, Binding> bindings_;
};

}  // namespace

std::shared_ptr<Handle> make_triangle_handle(Services& services, TriangleCache& triangles,
                                             MatrixInput matrix, const TriangleOptions& options) {
  auto [pattern, order] = canonicalize(matrix, options.take_triangle ? options.part : Part::whole);
  auto handle = std::make_shared<TriangleHandle>(
      services, triangles.get(std::move(pattern), options), std::move(order), options);
  if (matrix.values) handle->update_values(std::move(*matrix.values));
  return handle;
}

}  // namespace sktune
