#include "server/engine/tridiagonal_handle.h"

#include <spdlog/spdlog.h>

#include <array>
#include <atomic>
#include <utility>

#include "kernels/stopwatch.h"
#include "kernels/triangular/reference.h"
#include "kernels/tridiagonal/reference.h"
#include "kernels/tridiagonal/solve_operation.h"
#include "matrix/fingerprint.h"
#include "server/engine/chain_handle.h"
#include "server/engine/plan_run.h"
#include "tuner/tuner.h"

namespace sktune {
namespace {

using tridiagonal::Mode;
using tridiagonal::Shape;

Shape shape_of(const MatrixInput& matrix, const TridiagonalOptions& options) {
  check_square(matrix.rows, matrix.columns, "a tridiagonal solve");
  check_shape(matrix.rows, matrix.columns, 3 * std::clamp<std::int64_t>(matrix.rows, 0, max_rows));
  const std::int64_t systems = options.systems;
  if (systems < 0 || (matrix.rows > 0 && (systems == 0 || matrix.rows % systems != 0))) {
    throw Error(Code::invalid_argument, "BAD_SHAPE",
                fmt::format("{} rows don't make {} systems of one size", matrix.rows, systems));
  }
  if (matrix.rows == 0) return {};
  // With one system, or one row in each, the two layouts are the same.
  return {static_cast<Index>(matrix.rows / systems), static_cast<Index>(systems),
          options.interleaved && systems > 1 && systems < matrix.rows};
}

/// Where a matrix's values go among the three diagonals.
ValueOrder order_of(MatrixInput& matrix, const Shape& shape) {
  const auto places = static_cast<Index>(3 * shape.size());
  // Coordinates with no indices and no values are a matrix of zeros.
  const bool is_zero =
      matrix.format == Format::coo && matrix.values && size_of(*matrix.values) == 0;
  if (size_of(matrix.outer) == 0 && size_of(matrix.inner) == 0 && !is_zero) {
    return {static_cast<std::size_t>(places), places, std::nullopt};
  }
  auto [pattern, order] = canonicalize(matrix);
  Buffer<Index> targets(pattern.entries());
  for (Index row = 0; row < pattern.rows; ++row) {
    const Index own = shape.row_at(row);
    for (Index entry = pattern.row_offsets[row]; entry < pattern.row_offsets[row + 1]; ++entry) {
      const Index column = pattern.column_indices[entry];
      const int side = column == row ? 0 : column < row ? -1 : 1;
      if (column != row + (side * shape.row_step()) || own + side < 0 || own + side == shape.rows) {
        throw Error(Code::invalid_argument, "NOT_TRIDIAGONAL",
                    "the entry is off the three diagonals of its system", {row, column});
      }
      targets[entry] = static_cast<Index>(((side + 1) * shape.size()) + row);
    }
  }
  if (!order.targets) return {order.given_count, places, std::move(targets)};
  for (Index& target : *order.targets) target = targets[target];
  return {order.given_count, places, std::move(order.targets)};
}

/// The plans of one shape, shared by every handle on it. Values that need pivoting have their own,
/// since other variants win there. A transpose runs as fast as its matrix, by the same plan.
class BatchPlans {
 public:
  BatchPlans(Services& services, const Shape& shape, const MatrixSummary& summary) {
    for (const bool pivots : {false, true}) {
      const auto operation = std::make_shared<tridiagonal::SolveOperation>(
          tridiagonal::Context{shape, pivots, summary.precision, &services.hardware});
      levels = summarize(operation->levels());
      for (std::int64_t count = 1; count <= max_rhs_count; count *= 2) {
        std::shared_ptr<PlanSlot>& slot = slots_[{pivots, rhs_class_of(count)}];
        if (slot) continue;
        const PlanKey key{summary.fingerprint,
                          summary.operation,
                          pivots ? "pivoting" : "dominant",
                          std::string(name_of(summary.precision)),
                          rhs_class_of(count),
                          std::string(name_of(Location::host)),
                          services.machine,
                          tridiagonal::kernel_version};
        slot = std::make_shared<PlanSlot>(services, operation, key);
      }
    }
  }

  [[nodiscard]] PlanSlot& slot(bool pivots, const Use& use) const {
    return *slots_.at({pivots, rhs_class_of(use.rhs_count)});
  }

  LevelSummary levels;

 private:
  std::map<std::pair<bool, int>, std::shared_ptr<PlanSlot>> slots_;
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
        summary_{sha256(fmt::format("sktune1 tridiagonal {} {} {}", shape.rows, shape.systems,
                                    shape.interleaved ? "interleaved" : "strided")),
                 "tridiagonal",
                 options.precision,
                 Part::whole,
                 shape.size(),
                 shape.size(),
                 entries_of(shape),
                 {}},
        plans_(services.patterns.get(
            fmt::format("tridiagonal {} {}", summary_.fingerprint, name_of(options.precision)),
            [&] { return std::make_shared<BatchPlans>(services, shape, summary_); })),
        chooser_(options.keep_plan) {
    summary_.levels = plans_->levels;
  }

  [[nodiscard]] const MatrixSummary& summary() const override { return summary_; }

  RunResult run(const RunRequest& request) override {
    check_has_no_task(summary_, request);
    check_shapes(summary_, request);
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
    if (!matrix.values) throw Error(Code::invalid_argument, "NO_VALUES", "the update is empty");
    if (matrix.rows != summary_.rows || matrix.columns != summary_.columns) {
      throw Error(Code::invalid_argument, "PATTERN_CHANGED",
                  fmt::format("the update is {} x {}, and the batch has {} rows", matrix.rows,
                              matrix.columns, summary_.rows));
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
    return std::make_shared<Coefficients>(arrange(std::move(given), order, summary_.precision));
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
    Buffer<std::byte> expected(request.x.size());
    solve_by_reference(matrix, request.b, expected, team());
    result.reference_difference =
        triangular::relative_difference(summary_.precision, request.x, expected, team());
    // Along a very long system, partial pivoting itself can drift past the bound.
    check_backward_error(*result.backward_error,
                         std::max(tridiagonal::backward_error_bound(summary_.precision),
                                  10 * backward_error(matrix, request.b, expected, team())));
  }

  Services* services_;
  Shape shape_;
  ValueOrder order_;
  MatrixSummary summary_;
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
