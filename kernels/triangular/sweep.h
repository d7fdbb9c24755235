// A triangle's dependencies: which rows each row waits for, and the levels that follow.
#pragma once

#include <memory>
#include <vector>

#include "kernels/operation.h"
#include "matrix/pattern.h"

namespace sktune::triangular {

/// The entries from `first` up to, but not including, `end`.
struct EntryRange {
  Index first = 0;
  Index end = 0;

  [[nodiscard]] Index size() const { return end - first; }
};

class Sweep {
 public:
  static constexpr Index no_entry = -1;

  /// `triangle` is square, and upper if `backward` or else lower. Takes linear time.
  Sweep(std::shared_ptr<const Pattern> triangle, bool backward, bool unit_diagonal);

  [[nodiscard]] const Pattern& pattern() const { return *pattern_; }
  [[nodiscard]] Index rows() const { return pattern_->rows; }
  [[nodiscard]] Index column(Index entry) const { return pattern_->column_indices[entry]; }
  [[nodiscard]] bool backward() const { return backward_; }
  [[nodiscard]] bool unit_diagonal() const { return unit_diagonal_; }

  /// The row that plain substitution solves at a step.
  [[nodiscard]] Index row_at(Index step) const { return backward_ ? rows() - 1 - step : step; }
  [[nodiscard]] Index step_of(Index row) const { return row_at(row); }

  /// A row's entries off the diagonal.
  [[nodiscard]] EntryRange dependencies(Index row) const {
    const Index diagonal = stores_diagonal(row) ? 1 : 0;
    return {pattern_->row_offsets[row] + (backward_ ? diagonal : 0),
            pattern_->row_offsets[row + 1] - (backward_ ? 0 : diagonal)};
  }

  /// The entry of a range at `rank`, in the order in which substitution solves their columns.
  [[nodiscard]] Index entry_at(EntryRange range, Index rank) const {
    return backward_ ? range.end - 1 - rank : range.first + rank;
  }

  /// The entry that a row is divided by: `no_entry` if the diagonal is unit or the row has none.
  [[nodiscard]] Index pivot(Index row) const {
    return unit_diagonal_ || !stores_diagonal(row) ? no_entry : diagonal_end(row);
  }

  /// 0 for a row without dependencies, otherwise 1 more than the highest level among them.
  [[nodiscard]] Index level(Index row) const { return row_levels_[row]; }
  [[nodiscard]] const std::vector<LevelSize>& levels() const { return levels_; }
  [[nodiscard]] LevelRange all_levels() const { return {0, static_cast<Index>(levels_.size())}; }
  [[nodiscard]] LevelSize size_of(LevelRange range) const;

 private:
  [[nodiscard]] Index diagonal_end(Index row) const {
    return backward_ ? pattern_->row_offsets[row] : pattern_->row_offsets[row + 1] - 1;
  }
  [[nodiscard]] bool stores_diagonal(Index row) const {
    return full_diagonal_ || (!pattern_->row(row).empty() && column(diagonal_end(row)) == row);
  }

  std::shared_ptr<const Pattern> pattern_;
  bool backward_;
  bool unit_diagonal_;
  bool full_diagonal_ = false;  ///< Spares most matrices a look at the columns.
  Buffer<Index> row_levels_;
  std::vector<LevelSize> levels_;
};

}  // namespace sktune::triangular
