// When pivots are kept and when they are chosen afresh. New values go through three stages, each
// only if the one before fails: the pivots in hand, a search with the caller's threshold, and a
// search with full partial pivoting. Nothing replaces the handle's factors until it has succeeded.
#include "server/engine/lu_handle.h"

#include <fmt/format.h>

#include <utility>

#include "kernels/stopwatch.h"
#include "server/engine/checks.h"
#include "server/engine/factorization.h"
#include "server/engine/plan_group.h"
#include "tuner/tuner.h"

namespace sktune {
namespace {

/// A kept pivot that has sunk to so many roundings of its row counts as zero, unless the pivots
/// were within `greatest_decay` of that when they were chosen.
constexpr double rounding_pivots = 16;
constexpr double greatest_decay = 1e-3;

class LuHandle : public Handle {
 public:
  LuHandle(Services& services, std::shared_ptr<LuPattern> pattern, ValueOrder order,
           ValueArray values, const LuOptions& options)
      : services_(&services),
        pattern_(std::move(pattern)),
        order_(std::move(order)),
        options_(options),
        summary_(
            summary_of(*pattern_->pattern(), pattern_->fingerprint(), "lu", options.precision)) {
    const auto matrix = scaled(std::move(values), order_);
    const LuPattern::Pivoting known = pattern_->known_pivots();
    if (known.plans) {
      state_ = refactored({factor(known, matrix)}, nullptr);
    } else {
      state_ = searched(matrix, options_.settings.pivot_threshold);
      state_.is_repivoted = false;
    }
    summary_.levels = summarize(state_.factors->plans().structure().levels);
  }

  [[nodiscard]] const MatrixSummary& summary() const override { return summary_; }

  RunResult run(const RunRequest& request) override {
    check_request(summary_, request, Takes::values);
    const Stopwatch stopwatch;
    const State before = current();
    State state = request.values == nullptr
                      ? before
                      : updated(before, scaled(std::move(*request.values), order_));
    const bool is_checked =
        !options_.settings.skip_checks || request.measure_error || request.verify;
    Factorization::Solution solution = state.factors->solve(request, is_checked);
    while (!solution.is_right) {
      if (state.threshold == 1) give_up(solution.verdict, request.use);
      state = searched(state.factors->matrix(),
                       state.threshold == 0 ? options_.settings.pivot_threshold : 1);
      solution = state.factors->solve(request, is_checked);
    }

    RunResult result;
    result.plan = solution.status;
    result.lu = report_of(state);
    if (is_checked) result.backward_error = solution.verdict.worst.backward_error;
    result.run_seconds = stopwatch.seconds();
    if (request.verify)
      result.reference_difference = state.factors->difference_from_reference(request);
    const std::scoped_lock lock(mutex_);
    // Fresh pivots for old values must not undo another caller's update.
    if (request.values != nullptr || state_.factors == before.factors) std::swap(state_, state);
    return result;
  }

  void update_values(ValueArray values) override { replace(scaled(std::move(values), order_)); }

  void update_values(MatrixInput matrix) override {
    check_has_values(matrix);
    const ValueOrder order = order_within(canonicalize(matrix), *pattern_->pattern());
    replace(scaled(std::move(*matrix.values), order));
  }

  PlanReport tune(const TuneRequest& request, const ProgressCallback& progress) override {
    const State state = current();
    tune_all(slots(state, request.use), request, progress);
    // The factors in hand name the plan that made them, so the tuned one makes them again.
    State again = state;
    again.factors =
        std::make_shared<Factorization>(state.factors->lineage(), state.factors->matrix(), rule());
    again.factors->assess(*state.factors);
    if (again.factors->pivots().least > options_.settings.zero_pivot_tolerance) {
      const std::scoped_lock lock(mutex_);
      if (state_.factors == state.factors) state_ = std::move(again);
    }
    return report(request.use);
  }

  PlanReport report(const Use& use) override {
    const State state = current();
    PlanReport report = report_all(slots(state, use), state.factors->lineage()->plans);
    state.factors->assess();
    report.lu = report_of(state);
    return report;
  }

  [[nodiscard]] LuFactors factors() const override { return current().factors->factors(); }

 private:
  using Matrix = std::shared_ptr<const lu::ScaledMatrix>;

  struct State {
    std::shared_ptr<Factorization> factors;
    double least_chosen_pivot = 1;
    double threshold = 0;  ///< Of the search on these very values, if there was one.
    bool is_repivoted = false;
  };

  [[nodiscard]] State current() const {
    const std::scoped_lock lock(mutex_);
    return state_;
  }

  void replace(const Matrix& matrix) {
    State state = updated(current(), matrix);
    const std::scoped_lock lock(mutex_);
    std::swap(state_, state);
  }

  [[nodiscard]] lu::PivotRule rule() const {
    return {options_.settings.zero_pivot_tolerance, options_.settings.pivot_boost};
  }

  [[nodiscard]] Matrix scaled(ValueArray values, const ValueOrder& order) const {
    return std::make_shared<lu::ScaledMatrix>(pattern_->pattern(),
                                              arrange(std::move(values), order, options_.precision),
                                              pattern_->team());
  }

  [[nodiscard]] std::shared_ptr<Factorization> factor(const LuPattern::Pivoting& pivoting,
                                                      const Matrix& matrix) const {
    return std::make_shared<Factorization>(std::make_shared<Factorization::Lineage>(
                                               *services_, pattern_, pivoting, options_.keep_plan),
                                           matrix, rule());
  }

  [[nodiscard]] State updated(const State& before, const Matrix& matrix) const {
    return refactored({std::make_shared<Factorization>(before.factors->lineage(), matrix, rule()),
                       before.least_chosen_pivot},
                      before.factors.get());
  }

  /// Keeps factors that were made with old pivots, unless one of those has become zero.
  [[nodiscard]] State refactored(State state, Factorization* earlier) const {
    const double rounding = std::min(rounding_pivots * lu::epsilon_of(options_.precision),
                                     greatest_decay * state.least_chosen_pivot);
    if (state.factors->pivots().least <= std::max(rule().tolerance, rounding)) {
      return searched(state.factors->matrix(), options_.settings.pivot_threshold);
    }
    if (earlier != nullptr) {
      state.factors->assess(*earlier);
    } else {
      state.factors->assess();
    }
    return state;
  }

  [[nodiscard]] State searched(const Matrix& matrix, double threshold) const {
    const auto factors = factor(pattern_->search_pivots(*matrix, threshold), matrix);
    const lu::PivotSizes& pivots = factors->pivots();
    if (pivots.least > rule().tolerance) {
      factors->assess();
      return {factors, pivots.least, threshold, true};
    }
    if (threshold < 1) return searched(matrix, 1);
    lu::refuse_singular(
        factors->plans().structure().pivots.columns[pivots.least_step],
        pivots.least == 0 ? "this column's pivot is zero"
                          : fmt::format("this column's pivot is {:.1e} of its row, which is within "
                                        "the zero-pivot tolerance",
                                        pivots.least));
  }

  [[noreturn]] void give_up(const LuVerdict& verdict, const Use& use) const {
    if (verdict.overflowed_row) {
      throw Error(Code::out_of_range, "OVERFLOW", "the solution overflows",
                  {.row = *verdict.overflowed_row});
    }
    throw Error(
        Code::failed_precondition, "INACCURATE",
        fmt::format("the backward error is {:.2e}, past the bound of {:.2e}, even with full "
                    "partial pivoting and refinement",
                    verdict.worst.backward_error, pattern_->bound(use.transposed)));
  }

  static std::vector<PlanSlot*> slots(const State& state, const Use& use) {
    check_use(use);
    LuPlans& plans = state.factors->plans();
    const auto [first, second] = plans.solve_slots(use);
    return {&plans.refactor_slot(), first, second};
  }

  static LuReport report_of(const State& state) {
    LuReport report = state.factors->report();
    if (state.is_repivoted) report.pivots = PivotUse::repivoted;
    return report;
  }

  Services* services_;
  std::shared_ptr<LuPattern> pattern_;
  ValueOrder order_;
  LuOptions options_;
  MatrixSummary summary_;
  mutable std::mutex mutex_;
  State state_;
};

}  // namespace

std::shared_ptr<Handle> make_handle(Services& services, MatrixInput matrix,
                                    const LuOptions& options) {
  if (!matrix.values) {
    throw Error(Code::invalid_argument, "NO_VALUES",
                "an LU factorization needs the matrix's values, since its pivots depend on them");
  }
  auto [pattern, order] = canonicalize(matrix);
  return std::make_shared<LuHandle>(services, share_lu(services, std::move(pattern), options),
                                    std::move(order), std::move(*matrix.values), options);
}

}  // namespace sktune
