// One set of values, factored with one choice of pivots.
#pragma once

#include "kernels/lu/condition.h"
#include "server/engine/lu_pattern.h"
#include "server/engine/plan_run.h"
#include "server/solvers/lu_solve.h"

namespace sktune {

/// Thread-safe. A solve holds its own, so an update can't pull anything from under it.
class Factorization {
 public:
  /// What a handle's factorizations have in common for as long as their pivots last.
  struct Lineage {
    Lineage(Services& shared, std::shared_ptr<LuPattern> on, LuPattern::Pivoting chosen,
            bool keeps_plans)
        : services(&shared),
          pattern(std::move(on)),
          pivoting(std::move(chosen)),
          plans(keeps_plans) {}

    Services* services;
    std::shared_ptr<LuPattern> pattern;
    LuPattern::Pivoting pivoting;
    PlanChooser plans;
  };

  /// The costly measures, and the cheap one that says when they are out of date.
  struct Health {
    double pivot_growth = 0;
    double condition = 0;
    double spread = 0;  ///< |A| over the least pivot. It rises and falls with the condition.
  };

  struct Solution {
    LuVerdict verdict;
    bool is_right = false;
    PlanStatus status;
  };

  /// Refactors. The caller is to look at `pivots()`, and then to `assess`.
  Factorization(std::shared_ptr<Lineage> lineage, std::shared_ptr<const lu::ScaledMatrix> matrix,
                lu::PivotRule rule);

  [[nodiscard]] const std::shared_ptr<Lineage>& lineage() const { return lineage_; }
  [[nodiscard]] const std::shared_ptr<const lu::ScaledMatrix>& matrix() const { return matrix_; }
  [[nodiscard]] LuPlans& plans() const { return *lineage_->pivoting.plans; }
  [[nodiscard]] const lu::PivotSizes& pivots() const { return pivots_; }

  /// Takes over the health of earlier values, unless a warning may have come or gone since.
  void assess(Factorization& earlier);
  /// Measures the health, once.
  void assess();

  [[nodiscard]] Solution solve(const RunRequest& request, bool is_checked);
  /// max |x - reference| / max |reference|, for the serial refactorization and substitutions.
  [[nodiscard]] double difference_from_reference(const RunRequest& request);

  /// All but how the pivots were used. It includes the latest solve.
  [[nodiscard]] LuReport report();
  [[nodiscard]] LuFactors factors() const;

 private:
  [[nodiscard]] Team& team() const { return lineage_->pattern->team(); }
  [[nodiscard]] Precision precision() const { return plans().context().precision; }
  [[nodiscard]] double spread() const { return matrix_->norm * pivots_.greatest_reciprocal; }
  [[nodiscard]] LuSystem system(bool transposed, bool is_checked);
  bool refactor(const Schedule& schedule, lu::Panels& panels) const;

  std::shared_ptr<Lineage> lineage_;
  std::shared_ptr<const lu::ScaledMatrix> matrix_;
  lu::PivotRule rule_;
  std::shared_ptr<lu::Panels> panels_;
  PlanRun refactoring_;
  double refactor_seconds_ = 0;
  lu::PivotSizes pivots_;

  Bindings bindings_;
  std::once_flag is_assessed_;
  std::once_flag is_transposed_;
  std::optional<lu::ScaledMatrix> transposed_;
  std::mutex mutex_;
  Health health_;
  LuVerdict latest_;
  double latest_matrix_norm_ = 0;
};

}  // namespace sktune
