#include "kernels/product/tiles.h"

#include <algorithm>

namespace sktune::product {

Tiling cut_into_tiles(const Pattern& pattern, Index size, bool splits_rows) {
  const Index* offsets = pattern.row_offsets.data();
  Tiling tiling;
  for (Index row = 0, end = 0; row < pattern.rows; row = end) {
    const Index* past = std::upper_bound(
        offsets + row, offsets + std::min(row + size, pattern.rows) + 1, offsets[row] + size);
    end = std::max(static_cast<Index>(past - offsets) - 1, row + 1);
    if (!splits_rows || offsets[end] - offsets[row] <= size) {
      tiling.tiles.push_back({row, end, offsets[row], offsets[end]});
      continue;
    }
    LongRow parts{row, tiling.partials(), tiling.partials()};
    for (Index entry = offsets[row]; entry < offsets[end]; entry += size) {
      tiling.tiles.push_back(
          {row, end, entry, std::min(entry + size, offsets[end]), parts.end_partial++});
    }
    tiling.long_rows.push_back(parts);
  }
  return tiling;
}

}  // namespace sktune::product
