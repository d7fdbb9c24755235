#include "kernels/triangular/sweep.h"

#include <algorithm>
#include <utility>

namespace sktune::triangular {

Sweep::Sweep(std::shared_ptr<const Pattern> triangle, bool backward, bool unit_diagonal)
    : pattern_(std::move(triangle)),
      backward_(backward),
      unit_diagonal_(unit_diagonal),
      row_levels_(rows()) {
  bool full_diagonal = true;
  for (Index step = 0; step < rows(); ++step) {
    const Index row = row_at(step);
    const EntryRange range = dependencies(row);
    Index level = 0;
    for (Index entry = range.first; entry < range.end; ++entry) {
      level = std::max(level, row_levels_[column(entry)] + 1);
    }
    row_levels_[row] = level;
    if (std::cmp_equal(level, levels_.size())) levels_.emplace_back();
    const auto entries = static_cast<Index>(pattern_->row(row).size());
    ++levels_[level].rows;
    levels_[level].entries += entries;
    full_diagonal &= entries > range.size();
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
