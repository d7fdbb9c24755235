// The patterns of L and U for given pivots, as dense panels.
//
// A node is a run of `width` pivots that share their rows in L and their columns in U. It has two
// panels, each with a column for every pivot, stored column after column. The lower one holds the
// diagonal block and L below it. The upper one holds U to the right of that block, transposed, so
// that one kernel serves both. Rows and columns are counted in pivot order.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "kernels/lu/pivots.h"

namespace sktune::lu {

/// A position in the array that holds all panels.
using Place = std::uint32_t;

inline constexpr Index max_width = 64;
inline constexpr int lower_side = 0;
inline constexpr int upper_side = 1;

struct Panel {
  Place first_place = 0;
  std::uint32_t first_index = 0;  ///< Into `Supernodes::indices`.
  Index height = 0;
};

struct Node {
  Index first = 0;
  Index width = 1;
  std::array<Panel, 2> panels;

  [[nodiscard]] Index end() const { return first + width; }
  /// The rows at the top of a panel that belong to the diagonal block.
  [[nodiscard]] Index block_rows(int side) const { return side == lower_side ? width : 0; }
  /// One pivot with so few products that listing them beats any loop over its panels.
  [[nodiscard]] bool is_light() const;
  [[nodiscard]] Place pivot_place(Index offset) const {
    return panels[lower_side].first_place + (offset * (panels[lower_side].height + 1));
  }
};

struct FactorCost {
  double entries = 0;
  double flops = 0;
  double work = 0;  ///< The flops, and what it costs in their terms to scatter each node's results.
  Index levels = 0;

  /// A level waits for the divisions of the one before, whatever else the processor could do.
  [[nodiscard]] double waits() const { return 250.0 * levels; }
  [[nodiscard]] double total() const { return work + waits(); }
};

struct Supernodes {
  std::vector<Node> nodes;
  Buffer<Index> indices;  ///< What each row of each panel stands for, ascending.
  FactorCost cost;

  [[nodiscard]] std::span<const Index> indices_of(const Panel& panel) const {
    return std::span(indices).subspan(panel.first_index, panel.height);
  }
};

/// Gives up, early, once the cost passes either limit.
std::optional<Supernodes> find_supernodes(
    const Pattern& matrix, const Pivots& pivots, double most_entries,
    double most_total = std::numeric_limits<double>::infinity());

}  // namespace sktune::lu
