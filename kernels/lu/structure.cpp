#include "kernels/lu/structure.h"

#include <algorithm>
#include <numeric>

#include "kernels/lu/factors.h"

namespace sktune::lu {
namespace {

/// What a source subtracts from one panel of a later node: its own panel on that side from
/// `first_row` on, times `columns` rows of its other panel.
struct Contribution {
  Index target;
  int side;
  Index first_row;
  Index first_column;
  Index columns;
};

/// Two passes of one enumeration: the first counts, the second fills.
template <class Item>
class Grouper {
 public:
  Grouper(ByTile<Item>& groups, std::size_t tiles) : groups_(&groups), next_(tiles + 1) {}

  void add(Index tile, const Item& item) {
    if (is_filling()) groups_->items[next_[tile]] = item;
    ++next_[tile];
  }
  [[nodiscard]] bool is_filling() const { return !groups_->offsets.empty(); }
  [[nodiscard]] std::size_t total() const { return std::reduce(next_.begin(), next_.end()); }

  void start_filling() {
    std::exclusive_scan(next_.begin(), next_.end(), next_.begin(), std::size_t{0});
    groups_->offsets.assign(next_.begin(), next_.end());
    groups_->items.resize(next_.back());
  }

 private:
  ByTile<Item>* groups_;
  std::vector<std::size_t> next_;
};

class Builder {
 public:
  explicit Builder(Structure& structure) : result_(structure), node_of_(structure.size()) {
    for (Index index = 0; index < std::ssize(result_.nodes); ++index) {
      const Node& node = result_.nodes[index];
      std::fill_n(node_of_.begin() + node.first, node.width, index);
      result_.work.push_back({.oldest_source = index, .is_scalar = node.is_light()});
      for (Index offset = 0; offset < node.width; ++offset) {
        result_.pivot_places.push_back(node.pivot_place(offset));
      }
    }
  }

  void find_levels() {
    for (Index source = 0; source < std::ssize(result_.nodes); ++source) {
      const Node& node = result_.nodes[source];
      const Index level = result_.work[source].level;
      for_contributions(node, [&](const Contribution& contribution) {
        NodeWork& target = result_.work[contribution.target];
        target.level = std::max(target.level, level + 1);
        target.oldest_source = std::min(target.oldest_source, source);
        target.is_scalar &= node.is_light();
      });
      if (level == std::ssize(result_.levels)) result_.levels.emplace_back();
      result_.levels[level].rows += node.width;
      result_.levels[level].entries += node.width * (node.panels[0].height + node.panels[1].height);
    }
    std::vector<Index>& offsets = result_.level_offsets;
    offsets.assign(result_.levels.size() + 1, 0);
    for (const NodeWork& work : result_.work) ++offsets[work.level];
    std::inclusive_scan(offsets.begin(), offsets.end(), offsets.begin());
    result_.by_level.resize(result_.nodes.size());
    for (auto node = static_cast<Index>(result_.nodes.size()); node-- > 0;) {
      result_.by_level[--offsets[result_.work[node].level]] = node;
    }
  }

  void cut_tiles() {
    std::vector<Tile>& tiles = result_.tiles;
    for (Index node = 0; node < std::ssize(result_.nodes); ++node) {
      const auto& panels = result_.nodes[node].panels;
      NodeWork& work = result_.work[node];
      work.first_tile = static_cast<Index>(tiles.size());
      if (work.is_scalar) {
        tiles.push_back({node, lower_side, 0, panels[0].height + panels[1].height});
      } else {
        for (const int side : {lower_side, upper_side}) {
          for (Index row = 0; row < panels[side].height; row += tile_rows) {
            tiles.push_back({node, side, row, std::min(tile_rows, panels[side].height - row)});
          }
        }
      }
      work.end_tile = static_cast<Index>(tiles.size());
    }
  }

  void list_loads(const Pattern& matrix) {
    const std::vector<Index>& step_of = result_.steps.columns;
    Grouper loads(result_.loads, result_.tiles.size());
    const auto add = [&](Index row, Index column, Index input) {
      const Index node = node_of_[std::min(row, column)];
      const int side = column < result_.nodes[node].end() ? lower_side : upper_side;
      if (side == upper_side) std::swap(row, column);
      const auto [tile, offset] = locate(node, side, row);
      loads.add(tile, {target_of(offset, column - result_.nodes[node].first), input});
    };
    for (const bool is_last : {false, true}) {
      if (is_last) loads.start_filling();
      for (Index row = 0; row < matrix.rows; ++row) {
        const Index original = result_.pivots.rows[row];
        Index entry = matrix.row_offsets[original];
        for (const Index column : matrix.row(original)) add(row, step_of[column], entry++);
        if (!std::ranges::binary_search(matrix.row(original), result_.pivots.columns[row])) {
          add(row, row, matrix.entries());
        }
      }
    }
  }

  void list_contributions(const Budget& budget) {
    Grouper products(result_.products, result_.tiles.size());
    Grouper updates(result_.updates, result_.tiles.size());
    const auto list = [&] {
      for (const Index source : result_.by_level) {
        for_contributions(result_.nodes[source], [&](const Contribution& contribution) {
          split(source, contribution, products, updates);
        });
      }
    };
    list();
    // A layout keeps a second copy of these lists, in its own order.
    const std::size_t bytes =
        2 * ((products.total() * sizeof(Product)) + (updates.total() * sizeof(Update)));
    if (products.total() + updates.total() > max_entries ||
        static_cast<double>(bytes) + (result_.cost.entries * budget.entry_bytes()) > budget.bytes) {
      budget.refuse();
    }
    products.start_filling();
    updates.start_filling();
    list();
  }

 private:
  static std::uint32_t target_of(Index row, Index column) { return (column * tile_rows) + row; }

  template <class Body>
  void for_contributions(const Node& source, const Body& body) const {
    for (const int side : {lower_side, upper_side}) {
      const std::span rows = result_.indices_of(source.panels[side]);
      const std::span columns = result_.indices_of(source.panels[1 - side]);
      Index row = source.block_rows(side);
      for (Index column = source.block_rows(1 - side); column < std::ssize(columns);) {
        const Index target = node_of_[columns[column]];
        const Node& node = result_.nodes[target];
        const Index first_column = column;
        while (column < std::ssize(columns) && columns[column] < node.end()) ++column;
        const Index least_row = side == lower_side ? node.first : node.end();
        while (row < std::ssize(rows) && rows[row] < least_row) ++row;
        if (row == std::ssize(rows)) break;
        body(Contribution{target, side, row, first_column, column - first_column});
      }
    }
  }

  /// The tile, and the row within it, at which a node's panel holds an index.
  [[nodiscard]] std::pair<Index, Index> locate(Index node, int side, Index index) const {
    const auto& panels = result_.nodes[node].panels;
    const std::span indices = result_.indices_of(panels[side]);
    const auto row = static_cast<Index>(std::ranges::lower_bound(indices, index) - indices.begin());
    const NodeWork& work = result_.work[node];
    const Index above = side == upper_side ? panels[lower_side].height : 0;
    if (work.is_scalar) return {work.first_tile, above + row};
    return {work.first_tile + ((above + tile_rows - 1) / tile_rows) + (row / tile_rows),
            row % tile_rows};
  }

  void split(Index source, const Contribution& part, Grouper<Product>& products,
             Grouper<Update>& updates) {
    const Node& node = result_.nodes[source];
    const Node& target = result_.nodes[part.target];
    const Index level = result_.work[source].level;
    const Panel& left = node.panels[part.side];
    const Panel& right = node.panels[1 - part.side];
    const std::span rows = result_.indices_of(left);
    for (Index row = part.first_row; row < left.height;) {
      const auto [index, offset] = locate(part.target, part.side, rows[row]);
      Tile& tile = result_.tiles[index];
      if (node.is_light()) {
        for (Index column = part.first_column; column < part.first_column + part.columns;
             ++column) {
          products.add(index, {target_of(offset, result_.indices_of(right)[column] - target.first),
                               left.first_place + row, right.first_place + column});
        }
        tile.product_level = level;
        ++row;
        continue;
      }
      const Index last =
          result_.indices_of(target.panels[part.side])[tile.first_row + tile.rows - 1];
      const auto end = static_cast<Index>(std::ranges::upper_bound(rows, last) - rows.begin());
      updates.add(index, {.left = left.first_place + row,
                          .right = right.first_place + part.first_column,
                          .left_stride = left.height,
                          .right_stride = right.height,
                          .first_row_index = left.first_index + row,
                          .first_column_index = right.first_index + part.first_column,
                          .level = level,
                          .rows = static_cast<std::uint8_t>(end - row),
                          .columns = static_cast<std::uint8_t>(part.columns),
                          .depth = static_cast<std::uint16_t>(node.width)});
      row = end;
    }
  }

  Structure& result_;
  std::vector<Index> node_of_;
};

Supernodes supernodes_within(const Pattern& matrix, const Pivots& pivots, const Budget& budget) {
  auto found = find_supernodes(matrix, pivots, budget.entries());
  if (!found) budget.refuse();
  return std::move(*found);
}

}  // namespace

Structure::Structure(std::shared_ptr<const Pattern> pattern, Pivots chosen, const Budget& budget)
    : Supernodes(supernodes_within(*pattern, chosen, budget)),
      matrix(std::move(pattern)),
      pivots(std::move(chosen)),
      steps{inverse_of(pivots.rows), inverse_of(pivots.columns)} {
  Builder builder(*this);
  builder.find_levels();
  builder.cut_tiles();
  builder.list_contributions(budget);
  builder.list_loads(*matrix);
  factors = {lower_factor(*this, size()), upper_factor(*this, size())};
}

Place Structure::place_of(const Tile& tile, std::uint32_t target) const {
  const Panel& panel = nodes[tile.node].panels[tile.side];
  if (work[tile.node].is_scalar) return panel.first_place + target;
  return panel.first_place + (target / tile_rows * panel.height) + tile.first_row +
         (target % tile_rows);
}

}  // namespace sktune::lu
