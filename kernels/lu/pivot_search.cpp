#include "kernels/lu/pivot_search.h"

#include <klu.h>
#include <slu_ddefs.h>

#include <memory>
#include <mutex>
#include <new>
#include <numeric>

namespace sktune::lu {
namespace {

/// Above so many flops for each entry of the factors, dense kernels repay their overhead.
constexpr double least_supernodal_flops = 60;
constexpr std::string_view no_pivot = "elimination leaves only zeros in this column";

/// The matrix in the proposed order, by columns, so that the proposed pivots are its diagonal.
struct Columns {
  Columns(const Pattern& matrix, std::span<const double> given, const Pivots& pivots)
      : size(matrix.rows) {
    const auto [mirror, sources] = transpose(matrix);
    const std::vector<Index> step_of = inverse_of(pivots.rows);
    for (const Index column : pivots.columns) {
      for (Index entry = mirror.row_offsets[column]; entry < mirror.row_offsets[column + 1];
           ++entry) {
        rows.push_back(step_of[mirror.column_indices[entry]]);
        values.push_back(given[sources[entry]]);
      }
      offsets.push_back(static_cast<Index>(rows.size()));
    }
  }

  Index size;
  std::vector<Index> offsets{0};
  std::vector<Index> rows;
  std::vector<double> values;
};

struct Outcome {
  std::vector<Index> rows;
  std::optional<Index> singular_step;
};

Outcome by_klu(Columns& matrix, double threshold) {
  klu_common common;
  klu_defaults(&common);
  common.tol = threshold;
  common.btf = 0;
  common.scale = 0;
  klu_symbolic* symbolic = klu_analyze_given(matrix.size, matrix.offsets.data(), matrix.rows.data(),
                                             nullptr, nullptr, &common);
  klu_numeric* numeric = klu_factor(matrix.offsets.data(), matrix.rows.data(), matrix.values.data(),
                                    symbolic, &common);
  Outcome outcome;
  if (common.status == KLU_SINGULAR) outcome.singular_step = common.singular_col;
  if (numeric != nullptr) outcome.rows.assign(numeric->Pnum, numeric->Pnum + matrix.size);
  klu_free_numeric(&numeric, &common);
  klu_free_symbolic(&symbolic, &common);
  if (outcome.rows.empty() && !outcome.singular_step) throw std::bad_alloc();
  return outcome;
}

Outcome by_superlu(Columns& matrix, double threshold, const Checkpoint& checkpoint) {
  superlu_options_t options;
  set_default_options(&options);
  options.DiagPivotThresh = threshold;
  options.SymmetricMode = YES;  // Otherwise it would reorder the columns.
  std::vector<int> columns(matrix.size);
  std::iota(columns.begin(), columns.end(), 0);
  std::vector<int> tree(matrix.size);
  std::vector<int> step_of(matrix.size);
  NCformat store{matrix.offsets.back(), matrix.values.data(), matrix.rows.data(),
                 matrix.offsets.data()};
  SuperMatrix given{SLU_NC, SLU_D, SLU_GE, matrix.size, matrix.size, &store};

  static std::timed_mutex mutex;  // A single-threaded OpenBLAS must not be entered twice.
  const auto lock = lock_or_stop(mutex, checkpoint);
  SuperMatrix permuted;
  SuperMatrix lower;
  SuperMatrix upper;
  GlobalLU_t memory;
  SuperLUStat_t statistics;
  int status = 0;
  StatInit(&statistics);
  sp_preorder(&options, &given, columns.data(), tree.data(), &permuted);
  // With a relaxation of 1 no columns are merged for the tree's sake, which needs a postorder.
  dgstrf(&options, &permuted, 1, sp_ienv(1), tree.data(), nullptr, 0, columns.data(),
         step_of.data(), &lower, &upper, &memory, &statistics, &status);
  StatFree(&statistics);
  Destroy_CompCol_Permuted(&permuted);
  if (status > matrix.size) throw std::bad_alloc();
  Destroy_SuperNode_Matrix(&lower);
  Destroy_CompCol_Matrix(&upper);
  if (status > 0) return {{}, status - 1};
  return {inverse_of(step_of), {}};
}

}  // namespace

Pivots search_pivots(const Pattern& matrix, std::span<const double> values,
                     const Proposal& proposal, double threshold, const Checkpoint& checkpoint) {
  if (matrix.rows == 0) return {};
  const Pivots& proposed = proposal.pivots;
  Columns columns(matrix, values, proposed);
  const bool is_heavy = proposal.cost.flops > least_supernodal_flops * proposal.cost.entries;
  checkpoint();
  Outcome outcome =
      is_heavy ? by_superlu(columns, threshold, checkpoint) : by_klu(columns, threshold);
  if (outcome.singular_step) refuse_singular(proposed.columns[*outcome.singular_step], no_pivot);
  for (Index& row : outcome.rows) row = proposed.rows[row];
  return {std::move(outcome.rows), proposed.columns};
}

}  // namespace sktune::lu
