#include "matrix/pattern.h"

#include <algorithm>
#include <numeric>

namespace sktune {

Index Pattern::row_of(Index entry) const {
  return static_cast<Index>(std::ranges::upper_bound(row_offsets, entry) - row_offsets.begin()) - 1;
}

Transposition transpose(const Pattern& pattern) {
  Transposition result;
  Pattern& flipped = result.pattern;
  flipped.rows = pattern.columns;
  flipped.columns = pattern.rows;
  flipped.row_offsets.assign(flipped.rows + 1, 0);
  for (const Index column : pattern.column_indices) ++flipped.row_offsets[column + 1];
  std::partial_sum(flipped.row_offsets.begin(), flipped.row_offsets.end(),
                   flipped.row_offsets.begin());

  flipped.column_indices.resize(pattern.entries());
  result.sources.resize(pattern.entries());
  Buffer<Index> next = flipped.row_offsets;
  for (Index row = 0; row < pattern.rows; ++row) {
    for (Index entry = pattern.row_offsets[row]; entry < pattern.row_offsets[row + 1]; ++entry) {
      const Index place = next[pattern.column_indices[entry]]++;
      flipped.column_indices[place] = row;
      result.sources[place] = entry;
    }
  }
  return result;
}

}  // namespace sktune
