// A general pattern that is to be factored: where its pivots come from. Shared by its handles.
#pragma once

#include "kernels/lu/ordering.h"
#include "kernels/lu/scaled_matrix.h"
#include "server/engine/lu_plans.h"

namespace sktune {

/// Thread-safe.
class LuPattern {
 public:
  struct Pivoting {
    std::shared_ptr<LuPlans> plans;  ///< Null if there are none.
    PivotSource source = PivotSource::searched;
    double ordering_seconds = 0;
    double search_seconds = 0;
    double analysis_seconds = 0;
  };

  LuPattern(Services& services, Pattern pattern, PlanKey key, LuOptions options);

  [[nodiscard]] const std::shared_ptr<const Pattern>& pattern() const { return pattern_; }
  [[nodiscard]] const std::string& fingerprint() const { return key_.fingerprint; }
  /// For passes over the values and the vectors.
  [[nodiscard]] Team& team();
  /// The passes keep to one core where the latest refactorization did.
  void note_refactor_threads(int threads) { is_serial_ = threads == 1; }
  [[nodiscard]] double bound(bool transposed);
  [[nodiscard]] lu::ScaledMatrix transposed(const ValueArray& values);

  /// The caller's pivots, or else those that another handle last chose, or else the stored ones.
  [[nodiscard]] Pivoting known_pivots();
  /// Throws SINGULAR or TOO_MUCH_FILL, and `Abandoned` between its phases.
  [[nodiscard]] Pivoting search_pivots(const lu::ScaledMatrix& matrix, double threshold);

 private:
  [[nodiscard]] std::optional<ChosenPivots> stored_pivots() const;
  [[nodiscard]] std::shared_ptr<LuPlans> plans_for(const ChosenPivots& chosen);
  void transpose_once();

  Services* services_;
  std::shared_ptr<const Pattern> pattern_;
  PlanKey key_;
  LuOptions options_;
  lu::Budget budget_;
  std::array<double, 2> bounds_{};
  Team alone_{1};
  std::atomic<bool> is_serial_ = false;

  std::once_flag is_transposed_;
  std::shared_ptr<const Pattern> transposed_;
  Buffer<Index> transposed_sources_;

  std::timed_mutex mutex_;
  std::weak_ptr<LuPlans> latest_;
  /// The ordering takes longest, and holds for as long as the matching does.
  std::vector<Index> matching_;
  lu::Proposal proposal_;
};

/// Throws NOT_SQUARE, BAD_OPTION or BAD_PERMUTATION.
std::shared_ptr<LuPattern> share_lu(Services& services, Pattern pattern, const LuOptions& options);

}  // namespace sktune
