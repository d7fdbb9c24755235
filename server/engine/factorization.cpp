#include "server/engine/factorization.h"

#include <fmt/format.h>

#include <utility>

#include "kernels/stopwatch.h"
#include "server/engine/checks.h"
#include "server/engine/plan_group.h"

namespace sktune {
namespace {

/// An estimate holds while the spread stays within this factor, or while it is so far from a
/// warning.
constexpr double greatest_drift = 4;
constexpr double safe_distance = 1e4;

}  // namespace

Factorization::Factorization(std::shared_ptr<Lineage> lineage,
                             std::shared_ptr<const lu::ScaledMatrix> matrix, lu::PivotRule rule)
    : lineage_(std::move(lineage)),
      matrix_(std::move(matrix)),
      rule_(rule),
      panels_(plans().take_panels()),
      refactoring_(Binding(plans().refactor_slot(), lineage_->plans, Runs::often), 1, IfBusy::wait),
      latest_matrix_norm_(matrix_->norm) {
  lineage_->pattern->note_refactor_threads(refactoring_.plan().threads);
  const auto admission = lineage_->services->pacer.admit_solve();
  const Stopwatch stopwatch;
  refactoring_.follow<Schedule>([&](const Schedule& own) { return refactor(own, *panels_); });
  pivots_ = lu::invert_pivots(plans().structure(), panels_->values, *matrix_, team());
  refactor_seconds_ = stopwatch.seconds();
}

bool Factorization::refactor(const Schedule& schedule, lu::Panels& panels) const {
  return schedule.bind({matrix_, &matrix_->inputs})
      ->run(std::as_bytes(std::span(&rule_, 1)), panels.bytes);
}

void Factorization::assess(Factorization& earlier) {
  {
    const std::scoped_lock lock(earlier.mutex_);
    health_ = earlier.health_;
  }
  const double drift = spread() / health_.spread;
  const bool is_steady = drift < greatest_drift && drift > 1 / greatest_drift;
  const double feared = health_.condition * std::max(drift, 1.0) * safe_distance;
  if (!is_steady && !(feared < 1 / lu::epsilon_of(precision()))) assess();
}

void Factorization::assess() {
  std::call_once(is_assessed_, [&] {
    const lu::Structure& structure = plans().structure();
    const Health health{lu::pivot_growth(structure, panels_->values, *matrix_, team()),
                        lu::estimate_condition(structure, panels_->values, *matrix_), spread()};
    const std::scoped_lock lock(mutex_);
    health_ = health;
  });
}

LuSystem Factorization::system(bool transposed, bool is_checked) {
  LuSystem system{.structure = &plans().structure(),
                  .scales = matrix_->scales,
                  .transposed = transposed,
                  .judge = is_checked ? matrix_.get() : nullptr,
                  .bound = lineage_->pattern->bound(transposed),
                  .team = &team()};
  if (is_checked && transposed) {
    std::call_once(is_transposed_,
                   [&] { transposed_ = lineage_->pattern->transposed(matrix_->values); });
    system.judge = &*transposed_;
  }
  return system;
}

Factorization::Solution Factorization::solve(const RunRequest& request, bool is_checked) {
  const Stopwatch stopwatch;
  const auto [first, second] = plans().solve_slots(request.use);
  const std::shared_ptr<const ValueArray> values(panels_, &panels_->values);
  const auto run_of = [&](PlanSlot& slot) {
    return PlanRun(bindings_.bind(slot, lineage_->plans, Runs::perhaps_once, values),
                   request.use.rhs_count);
  };
  const PlanRun first_run = run_of(*first);
  const PlanRun second_run = run_of(*second);
  LuSystem bound = system(request.use.transposed, is_checked);
  bound.triangles = {&first_run, &second_run};
  LuVerdict verdict;
  {
    const auto admission = lineage_->services->pacer.admit_solve();
    verdict = solve_lu(bound, precision(), request.b, request.x);
  }
  verdict.solve_seconds = stopwatch.seconds() - verdict.check_seconds;
  const lu::Residual& worst = verdict.worst;
  if (verdict.overflowed_row || worst.backward_error > bound.bound) return {verdict, false, {}};

  // |A| |x| / |b| is a lower bound on the condition, and one that large pivots can't hide.
  const double norm = is_checked ? bound.judge->norm : matrix_->norm;
  std::unique_lock lock(mutex_);
  latest_ = verdict;
  latest_matrix_norm_ = norm;
  const double known =
      std::max(greatest_drift * health_.condition, 1 / lu::epsilon_of(precision()) / safe_distance);
  lock.unlock();
  if (norm * worst.x_norm > known * worst.b_norm) assess();
  return {
      verdict, true,
      combine(std::array{refactoring_.conclude(), first_run.conclude(), second_run.conclude()})};
}

double Factorization::difference_from_reference(const RunRequest& request) {
  const auto panels = std::make_shared<lu::Panels>(plans().context());
  const lu::RefactorOperation operation(plans().context());
  refactor(*operation.schedule(operation.reference()), *panels);
  const auto bind_reference = [&](const Operation& triangle) {
    return triangle.schedule(triangle.reference())->bind({panels, &panels->values});
  };
  const auto [first, second] = plans().triangles(request.use.transposed);
  const std::array runners{bind_reference(*first), bind_reference(*second)};
  LuSystem bound = system(request.use.transposed, true);
  bound.triangles = {runners[0].get(), runners[1].get()};
  return sktune::difference_from_reference(
      precision(), request.x, team(), [&](auto x) { solve_lu(bound, precision(), request.b, x); });
}

LuReport Factorization::report() {
  const LuPattern::Pivoting& pivoting = lineage_->pivoting;
  const lu::FactorCost& cost = plans().structure().cost;
  const Index entries = matrix_->pattern->entries();
  const std::scoped_lock lock(mutex_);
  const lu::Residual& worst = latest_.worst;
  const double scale = (latest_matrix_norm_ * worst.x_norm) + worst.b_norm;
  LuReport report{.ordering = plans().ordering(),
                  .pivot_source = pivoting.source,
                  .pivots = latest_.refinements > 0 ? PivotUse::refined : PivotUse::reused,
                  .matrix_entries = entries,
                  .factor_entries = static_cast<std::int64_t>(cost.entries),
                  .fill_ratio = entries == 0 ? 1 : cost.entries / entries,
                  .flops = cost.flops,
                  .pivot_growth = health_.pivot_growth,
                  .condition_estimate = health_.condition,
                  .refinements = latest_.refinements,
                  .backward_error = worst.backward_error,
                  .residual_norm = worst.norm,
                  .matrix_norm = latest_matrix_norm_,
                  .solution_norm = worst.x_norm,
                  .scaled_residual = scale == 0 ? 0 : worst.norm / scale,
                  .ordering_seconds = pivoting.ordering_seconds,
                  .search_seconds = pivoting.search_seconds,
                  .analysis_seconds = pivoting.analysis_seconds,
                  .refactor_seconds = refactor_seconds_,
                  .solve_seconds = latest_.solve_seconds,
                  .check_seconds = latest_.check_seconds};
  if (health_.condition > 1 / lu::epsilon_of(precision())) {
    report.warning = fmt::format(
        "the condition is about {:.1e}, past 1/epsilon: x fits the equations, but may have no "
        "correct digits",
        health_.condition);
  }
  return report;
}

// With S the scales in pivot order, P A Q = (S^-1 L S) (S^-1 U).
LuFactors Factorization::factors() const {
  const lu::Structure& structure = plans().structure();
  const auto scale = [&](Index step) { return matrix_->scales[structure.pivots.rows[step]]; };
  const auto unscaled = [&](int side) {
    const auto& [pattern, places] = structure.factors.at(side);
    LuFactors::Csr factor{{0}, {}, {}};
    auto place = places->begin();
    for (Index row = 0; row < pattern->rows; ++row) {
      for (const Index column : pattern->row(row)) {
        const double value = std::visit(
            [&](const auto& reals) -> double { return reals[*place++]; }, panels_->values);
        factor.column_indices.push_back(column);
        factor.values.push_back(value * (side == lu::lower_side ? scale(column) : 1) / scale(row));
      }
      if (side == lu::lower_side) {
        factor.column_indices.push_back(row);
        factor.values.push_back(1);
      }
      factor.row_offsets.push_back(static_cast<Index>(factor.values.size()));
    }
    return factor;
  };
  return {structure.pivots.rows, structure.pivots.columns, unscaled(lu::lower_side),
          unscaled(lu::upper_side)};
}

}  // namespace sktune
