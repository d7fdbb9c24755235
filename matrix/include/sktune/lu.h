// What steers a sparse LU factorization and what it reports: plain data for server and clients.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sktune {

enum class Ordering : std::uint8_t { automatic, rcm, amd, colamd, metis, natural, given };
/// Where the pivots came from: a search on this handle's values, an earlier one, or the caller.
enum class PivotSource : std::uint8_t { searched, stored, given };
/// What it took to reach the bound on backward error with the present values.
enum class PivotUse : std::uint8_t { reused, refined, repivoted };

inline constexpr std::array<std::string_view, 7> ordering_names{
    "auto", "rcm", "amd", "colamd", "metis", "natural", "given"};
inline constexpr std::array<std::string_view, 3> pivot_source_names{"searched", "stored", "given"};
inline constexpr std::array<std::string_view, 3> pivot_use_names{"reused", "refined", "repivoted"};

/// Pivots are measured after each row is scaled so that its sizes add up to about 1.
struct LuSettings {
  Ordering ordering = Ordering::automatic;
  /// The ordering's pivot is kept if it is at least this share of the largest in its column.
  double pivot_threshold = 0.001;
  double zero_pivot_tolerance = 0;  ///< A pivot no larger than this counts as zero.
  double pivot_boost = 0;           ///< Above 0, it takes the place of such a pivot.
  bool skip_checks = false;         ///< Neither measure the backward error nor refine.
  /// 0, and the most, is half of the server's memory.
  std::int64_t memory_budget_bytes = 0;
  /// The caller's own P and Q: step k pivots on A(row_order[k], column_order[k]).
  std::vector<std::int32_t> row_order = {};
  std::vector<std::int32_t> column_order = {};
};

struct LuReport {
  Ordering ordering = Ordering::automatic;  ///< The one that was taken.
  PivotSource pivot_source = PivotSource::searched;
  PivotUse pivots = PivotUse::reused;
  std::int64_t matrix_entries = 0;
  std::int64_t factor_entries = 0;  ///< Of L and U together, without L's unit diagonal.
  double fill_ratio = 0;
  double flops = 0;  ///< Of one refactorization.

  /// These two take several solves' time. They are up to date after a pivot search, in a handle's
  /// report and whenever a warning is likely; otherwise they are those of earlier values.
  double pivot_growth = 0;        ///< max |U| / max |A|, with rows scaled.
  double condition_estimate = 0;  ///< In the 1-norm.
  std::string warning = {};       ///< Empty unless the condition is past 1 / epsilon.

  /// Of the latest solve's worst right-hand side, in the maximum norm.
  std::int64_t refinements = 0;
  double backward_error = 0;
  double residual_norm = 0;
  double matrix_norm = 0;
  double solution_norm = 0;
  double scaled_residual = 0;  ///< |b - A x| / (|A| |x| + |b|)

  /// Each phase's time when it last ran; 0 if it never had to.
  double ordering_seconds = 0;
  double search_seconds = 0;
  double analysis_seconds = 0;
  double refactor_seconds = 0;
  double solve_seconds = 0;
  double check_seconds = 0;
};

/// A(row_order, column_order) = L U
struct LuFactors {
  struct Csr {
    std::vector<std::int32_t> row_offsets;
    std::vector<std::int32_t> column_indices;
    std::vector<double> values;
  };

  std::vector<std::int32_t> row_order;
  std::vector<std::int32_t> column_order;
  Csr lower;  ///< With its unit diagonal.
  Csr upper;
};

}  // namespace sktune
