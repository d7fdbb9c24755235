// CSR cut into tiles of about equal work, whatever the lengths of its rows.
#pragma once

#include "matrix/buffer.h"
#include "matrix/pattern.h"

namespace sktune::product {

/// Either whole rows, or a part of one long row. product.cl reads it as it lies.
struct Tile {
  static constexpr Index whole_rows = -1;

  Index first_row = 0;
  Index end_row = 0;
  Index first_entry = 0;
  Index end_entry = 0;
  Index partial = whole_rows;  ///< Where the sum of a part goes.
};

/// A row whose result is the sum of some partial sums, added in order.
struct LongRow {
  Index row = 0;
  Index first_partial = 0;
  Index end_partial = 0;
};

struct Tiling {
  Buffer<Tile> tiles;
  Buffer<LongRow> long_rows;

  [[nodiscard]] Index partials() const {
    return long_rows.empty() ? 0 : long_rows.back().end_partial;
  }
};

/// No tile has more than `size` rows, or more than `size` entries unless it is one row that
/// `splits_rows` is not set to cut.
Tiling cut_into_tiles(const Pattern& pattern, Index size, bool splits_rows);

}  // namespace sktune::product
