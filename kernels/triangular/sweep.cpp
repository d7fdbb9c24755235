#include "kernels/triangular/sweep.h"

#include <algorithm>
#include <utility>

namespace sktune::triangular {

Sweep::Sweep(std::shared_ptr<const Pattern> triangle, bool backward, bool unit_diagonal)
    : pattern_(std::move(triangle)),
      backward_(backward),
      unit_diagonal_(unit_diagonal),
      row_levels_(rows()) {
  const Index* offsets = pattern_->row_offsets.data();
  const Index* columns = pattern_->column_indices.data();
  Index* levels = row_levels_.data();
  Index last_level = -1;
  for (Index step = 0; step < rows(); ++step) {
    const Index row = row_at(step);
    levels[row] = -1;  // So that the diagonal needs no test.
    Index level = -1;
    for (Index entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
      level = std::max(level, levels[columns[entry]]);
    }
    levels[row] = ++level;
    last_level = std::max(last_level, level);
  }

  levels_.resize(last_level + 1);
  bool full_diagonal = true;
  for (Index row = 0; row < rows(); ++row) {
    ++levels_[levels[row]].rows;
    levels_[levels[row]].entries += offsets[row + 1] - offsets[row];
    full_diagonal = full_diagonal && stores_diagonal(row);
  }
  full_diagonal_ = full_diagonal;
}

LevelSize Sweep::size_of(LevelRange range) const {
  LevelSize total;
  for (Index level = range.first; level < range.end; ++level) {
    total.rows += levels_[level].rows;
    total.entries += levels_[level].entries;
  }
  return total;
}

}  // namespace sktune::triangular
