#include "server/engine/tridiagonal_handle.h"

#include <spdlog/spdlog.h>

#include <array>
#include <atomic>
#include <utility>

#include "kernels/stopwatch.h"
#include "kernels/tridiagonal/reference.h"
#include "kernels/tridiagonal/solve_operation.h"
#include "matrix/fingerprint.h"
#include "server/engine/checks.h"
#include "server/engine/plan_group.h"
#include "server/engine/slot_table.h"
#include "server/engine/tridiagonal_input.h"
#include "tuner/tuner.h"

namespace sktune {
namespace {

using tridiagonal::Mode;
using tridiagonal::Shape;

std::string fingerprint_of(const Shape& shape) {
  return sha256(fmt::format("sktune1 tridiagonal {} {} {}", shape.rows, shape.systems,
                            shape.interleaved ? "interleaved" : "strided"));
}

/// The plans of one shape, shared by every handle on it. Values that need pivoting have their own,
/// since other variants win there. A transpose runs as fast as its matrix, by the same plan.
class BatchPlans {
 public:
  BatchPlans(Services& services, const Shape& shape, Precision precision)
      : services_(&services), shape_(shape), slots_(services) {
    summary_.fingerprint = fingerprint_of(shape);
    summary_.operation = "tridiagonal";
    summary_.precision = precision;
    summary_.rows = summary_.columns = shape.size();
    summary_.entries = entries_of(shape);
    summary_.levels = summarize(operation(false)->levels());
  }

  [[nodiscard]] const MatrixSummary& summary() const { return summary_; }

  [[nodiscard]] PlanSlot& slot(bool pivots, const Use& use) {
    return slots_.get(pivots ? 1 : 0, use.rhs_count, [&] {
      const auto own = operation(pivots);
      return PlanSlot::Recipe{own,
                              services_->key_of(summary_, pivots ? "pivoting" : "dominant",
                                                tridiagonal::kernel_version),
                              own->size()};
    });
  }

 private:
  [[nodiscard]] std::shared_ptr<const Operation> operation(bool pivots) const {
    return std::make_shared<tridiagonal::SolveOperation>(
        tridiagonal::Context{shape_, pivots, summary_.precision, &services_->hardware});
  }

  Services* services_;
  Shape shape_;
  MatrixSummary summary_;
  SlotTable slots_;
};

/// One set of values, and what has been made of them and learnt about them. Thread-safe.
class Coefficients {
 public:
  explicit Coefficients(ValueArray values)
      : values_(std::make_shared<ValueArray>(std::move(values))) {}

  [[nodiscard]] const ValueArray& values() const { return *values_; }

  Binding bind(PlanSlot& slot, PlanChooser& chooser) {
    return bindings_.bind(slot, chooser, Runs::often, values_);
  }
  void unbind(const PlanSlot& slot) { bindings_.drop(slot); }

  /// Of the matrix and of its transpose. False may only mean that it has yet to be found out.
  std::array<std::atomic<bool>, 2> needs_pivots{};

 private:
  std::shared_ptr<const ValueArray> values_;
  Bindings bindings_;
};

class TridiagonalHandle : public Handle {
 public:
  TridiagonalHandle(Services& services, const Shape& shape, ValueOrder order,
                    const TridiagonalOptions& options)
      : services_(&services),
        shape_(shape),
        order_(std::move(order)),
        plans_(services.patterns.get(
            fmt::format("tridiagonal {} {}", fingerprint_of(shape), name_of(options.precision)),
            [&] { return std::make_shared<BatchPlans>(services, shape, options.precision); })),
        chooser_(options.keep_plan) {}

  [[nodiscard]] const MatrixSummary& summary() const override { return plans_->summary(); }

  RunResult run(const RunRequest& request) override {
    check_request(summary(), request, Takes::values);
    const bool is_fresh = request.values != nullptr;
    const auto own = is_fresh ? arranged(std::move(*request.values), order_) : current();
    if (!own) {
      throw Error(Code::failed_precondition, "NO_VALUES",
                  "the batch was sent as a bare shape: send its values before solving, or with b");
    }
    RunResult result;
    {
      const auto admission = services_->pacer.admit_solve();
      result.run_seconds = seconds_of([&] { result.plan = solve(*own, request, is_fresh); });
    }
    if (request.measure_error || request.verify) assess(*own, request, result);
    if (is_fresh) adopt(own);
    return result;
  }

  void update_values(ValueArray values) override { replace(std::move(values), order_); }

  void update_values(MatrixInput matrix) override {
    check_has_values(matrix);
    if (matrix.rows != summary().rows || matrix.columns != summary().columns) {
      throw Error(Code::invalid_argument, "PATTERN_CHANGED",
                  fmt::format("the update is {} x {}, and the batch has {} rows", matrix.rows,
                              matrix.columns, summary().rows));
    }
    const ValueOrder order = order_of(matrix, shape_);
    replace(std::move(*matrix.values), order);
  }

  PlanReport tune(const TuneRequest& request, const ProgressCallback& progress) override {
    const std::vector<PlanSlot*> all = slots(request.use);
    tune_all(all, request, progress);
    return report_all(all, chooser_);
  }

  PlanReport report(const Use& use) override { return report_all(slots(use), chooser_); }

 private:
  [[nodiscard]] Team& team() const { return services_->hardware.team; }

  [[nodiscard]] tridiagonal::Matrix matrix_of(const Coefficients& own, const Use& use = {}) const {
    return {shape_, &own.values(), use.transposed};
  }

  [[nodiscard]] std::shared_ptr<Coefficients> arranged(ValueArray given,
                                                       const ValueOrder& order) const {
    return std::make_shared<Coefficients>(arrange(std::move(given), order, summary().precision));
  }

  [[nodiscard]] std::shared_ptr<Coefficients> current() const {
    const std::scoped_lock lock(mutex_);
    return current_;
  }

  void adopt(std::shared_ptr<Coefficients> own) {
    const std::scoped_lock lock(mutex_);
    current_.swap(own);
  }

  void check(Coefficients& own) const {
    if (!check_values(matrix_of(own), team())) own.needs_pivots[0] = true;
  }

  void replace(ValueArray given, const ValueOrder& order) {
    auto own = arranged(std::move(given), order);
    check(*own);
    adopt(std::move(own));
  }

  /// The plan that these values run by. Without values, both.
  [[nodiscard]] std::vector<PlanSlot*> slots(const Use& use) const {
    check_use(use);
    const auto own = current();
    if (!own) return {&plans_->slot(false, use), &plans_->slot(true, use)};
    const bool pivots = own->needs_pivots.at(use.transposed ? 1 : 0) ||
                        !is_dominant(matrix_of(*own, use), shape_.size(), team());
    return {&plans_->slot(pivots, use)};
  }

  /// Fresh values are checked by the kernels as they solve, and by the reference only in doubt.
  PlanStatus solve(Coefficients& own, const RunRequest& request, bool is_fresh) {
    const bool transposed = request.use.transposed;
    if (is_fresh) {
      const auto status =
          request.x.empty() ? std::nullopt : by_plans(own, request, {transposed, true});
      if (status) return *status;
      check(own);
    }
    if (const auto status = by_plans(own, request, {transposed, false})) return *status;
    solve_by_reference(matrix_of(own, request.use), request.b, request.x, team());
    return PlanRun(Binding(plans_->slot(true, request.use), chooser_, Runs::often), 0)
        .conclude_by_reference();
  }

  std::optional<PlanStatus> by_plans(Coefficients& own, const RunRequest& request, Mode mode) try {
    // Most values that need pivoting show it at once, which spares them a run without.
    constexpr std::int64_t sampled_rows = 32;
    std::atomic<bool>& needs_pivots = own.needs_pivots.at(mode.transposed ? 1 : 0);
    PlanSlot& dominant = plans_->slot(false, request.use);
    const bool tries_dominant =
        !needs_pivots && is_dominant(matrix_of(own, request.use), sampled_rows, team());
    if (tries_dominant) {
      if (auto status = by_plan(own, dominant, request, mode)) return status;
    }
    auto status = by_plan(own, plans_->slot(true, request.use), request, mode);
    if (status) needs_pivots = true;
    if (status && tries_dominant) own.unbind(dominant);
    return status;
  } catch (const Error& error) {
    spdlog::warn("The CPU stands in for the GPU: {}", error.what());
    return std::nullopt;
  }

  std::optional<PlanStatus> by_plan(Coefficients& own, PlanSlot& slot, const RunRequest& request,
                                    Mode mode) {
    const PlanRun run(own.bind(slot, chooser_), request.use.rhs_count);
    const auto attempt = [&](const auto& solver) {
      return solver.attempt(request.b, request.x, mode);
    };
    return run.follow<tridiagonal::Solver>(attempt) ? std::optional(run.conclude()) : std::nullopt;
  }

  void assess(const Coefficients& own, const RunRequest& request, RunResult& result) const {
    const tridiagonal::Matrix matrix = matrix_of(own, request.use);
    result.backward_error = backward_error(matrix, request.b, request.x, team());
    if (!request.verify) return;
    double bound = tridiagonal::backward_error_bound(summary().precision);
    result.reference_difference =
        difference_from_reference(summary().precision, request.x, team(), [&](auto x) {
          solve_by_reference(matrix, request.b, x, team());
          // Along a very long system, partial pivoting itself can drift past the bound.
          bound = std::max(bound, 10 * backward_error(matrix, request.b, x, team()));
        });
    check_backward_error(*result.backward_error, bound);
  }

  Services* services_;
  Shape shape_;
  ValueOrder order_;
  std::shared_ptr<BatchPlans> plans_;
  PlanChooser chooser_;

  mutable std::mutex mutex_;
  std::shared_ptr<Coefficients> current_;
};

}  // namespace

std::shared_ptr<Handle> make_handle(Services& services, MatrixInput matrix,
                                    const TridiagonalOptions& options) {
  const Shape shape = shape_of(matrix, options);
  auto handle =
      std::make_shared<TridiagonalHandle>(services, shape, order_of(matrix, shape), options);
  if (matrix.values) handle->update_values(std::move(*matrix.values));
  return handle;
}

}  // namespace sktune
