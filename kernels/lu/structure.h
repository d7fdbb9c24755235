// All the work of a refactorization with given pivots, listed by where its results go.
//
// Panels are cut into tiles. A tile starts from the matrix's entries, takes what earlier nodes
// subtract from it, and is then finished with its node's diagonal block. Only one task ever writes
// a tile, in a fixed order, so no result depends on timing.
#pragma once

#include "kernels/lu/budget.h"
#include "kernels/lu/factors.h"
#include "kernels/operation.h"

namespace sktune::lu {

inline constexpr Index tile_rows = 144;

/// Vector loads may run so far past the last panel.
inline constexpr std::size_t panel_slack = 64;

// A `target` within a tile is `column * tile_rows + row`.

/// The inputs are the matrix's entries and then a zero, for pivots that are not among them. The
/// tuner puts a large number there, and so can make any pivots dominant.
struct Load {
  std::uint32_t target;
  Index input;
};

/// target -= left * right, from a light node.
struct Product {
  std::uint32_t target;
  Place left;
  Place right;
};

/// tile -= left * right', where both are some rows of the panels of a node that is not light.
struct Update {
  Place left;
  Place right;
  Index left_stride;
  Index right_stride;
  std::uint32_t first_row_index;
  std::uint32_t first_column_index;
  Index level;  ///< The source's. A tile's updates are in this order.
  std::uint8_t rows;
  std::uint8_t columns;
  std::uint16_t depth;
};

struct Tile {
  Index node = 0;
  int side = lower_side;
  Index first_row = 0;
  Index rows = 0;
  Index product_level = -1;  ///< The highest level that a product comes from.
};

/// Items grouped by tile.
template <class Item>
struct ByTile {
  std::vector<std::uint32_t> offsets;
  Buffer<Item> items;

  [[nodiscard]] std::span<const Item> of(Index tile) const {
    return {items.data() + offsets[tile], items.data() + offsets[tile + 1]};
  }
};

struct NodeWork {
  Index level = 0;
  Index first_tile = 0;
  Index end_tile = 0;
  Index oldest_source = 0;  ///< The node itself if it has none.
  /// Light, and updated by light nodes alone. Its two panels are then one tile, of any height.
  bool is_scalar = false;
};

struct Structure : Supernodes {
  /// Throws TOO_MUCH_FILL before it allocates anything of the factors' size.
  Structure(std::shared_ptr<const Pattern> pattern, Pivots chosen, const Budget& budget);

  [[nodiscard]] Index size() const { return static_cast<Index>(pivots.rows.size()); }
  /// The panels are followed by -1, 0, 1 and each pivot's reciprocal, for the solves' layouts.
  [[nodiscard]] Index derived_place() const { return static_cast<Index>(cost.entries); }
  [[nodiscard]] std::size_t place_count() const {
    return static_cast<std::size_t>(derived_place()) + 3 + size() + panel_slack;
  }
  [[nodiscard]] Place place_of(const Tile& tile, std::uint32_t target) const;
  [[nodiscard]] std::span<const Index> nodes_at(Index level) const {
    return {by_level.data() + level_offsets[level], by_level.data() + level_offsets[level + 1]};
  }

  std::shared_ptr<const Pattern> matrix;
  Pivots pivots;
  Pivots steps;  ///< The inverses: the step at which each row and each column is a pivot's.
  std::vector<NodeWork> work;
  std::vector<Tile> tiles;
  ByTile<Load> loads;
  ByTile<Product> products;
  ByTile<Update> updates;
  std::vector<LevelSize> levels;
  std::vector<Index> by_level;
  std::vector<Index> level_offsets;
  std::vector<Place> pivot_places;
  std::array<Factor, 2> factors;
};

}  // namespace sktune::lu
