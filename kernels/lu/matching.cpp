// An assignment problem with costs -log |a_ij|, solved by shortest augmenting paths.
#include "kernels/lu/matching.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <queue>
#include <tuple>

#include "kernels/lu/pivots.h"

namespace sktune::lu {
namespace {

/// Whole numbers, so that sums are exact and ties stay ties. A unit is a factor of 2.
using Cost = std::int64_t;
constexpr Cost zero_cost = 1 << 20;
constexpr Cost diagonal_bonus = 4;
constexpr Cost unreached = std::numeric_limits<Cost>::max();
constexpr Index none = -1;

class Assignment {
 public:
  Assignment(const Pattern& pattern, std::span<const double> values)
      : pattern_(&pattern),
        costs_(pattern.entries()),
        row_prices_(pattern.rows, unreached),
        column_prices_(pattern.rows),
        distances_(pattern.rows, unreached),
        row_of_(pattern.rows, none),
        column_of_(pattern.rows, none),
        reached_from_(pattern.rows) {
    for (Index row = 0; row < pattern.rows; ++row) {
      for_entries(row, [&](Index entry, Index column) {
        const Cost cost = values[entry] == 0 ? zero_cost : -std::ilogb(values[entry]);
        costs_[entry] = cost - (column == row ? diagonal_bonus : 0);
        row_prices_[row] = std::min(row_prices_[row], costs_[entry]);
      });
      for_entries(row, [&](Index entry, Index column) {
        if (column == row && slack(row, entry, column) == 0) row_of_[row] = column_of_[row] = row;
      });
    }
  }

  std::vector<Index> solve(const Checkpoint& checkpoint) && {
    for (Index row = 0; row < pattern_->rows; ++row) {
      if (column_of_[row] != none) continue;
      checkpoint();
      augment_from(row);
    }
    const auto unmatched = std::ranges::find(row_of_, none);
    if (unmatched != row_of_.end()) {
      refuse_singular(static_cast<Index>(unmatched - row_of_.begin()),
                      "whatever its values, no row is left for this column");
    }
    return std::move(row_of_);
  }

 private:
  template <class Body>
  void for_entries(Index row, const Body& body) const {
    for (Index entry = pattern_->row_offsets[row]; entry < pattern_->row_offsets[row + 1];
         ++entry) {
      body(entry, pattern_->column_indices[entry]);
    }
  }

  [[nodiscard]] Cost slack(Index row, Index entry, Index column) const {
    return costs_[entry] - row_prices_[row] - column_prices_[column];
  }

  /// Dijkstra's search for the nearest free column. Equals are taken breadth first.
  void augment_from(Index start) {
    using Item = std::tuple<Cost, std::size_t, Index>;
    std::priority_queue<Item, std::vector<Item>, std::greater<>> queue;
    std::vector<Index> touched;
    Index free_column = none;
    Cost shortest = unreached;
    const auto scan = [&](Index row, Cost distance) {
      for_entries(row, [&](Index entry, Index column) {
        const Cost further = distance + slack(row, entry, column);
        if (further >= std::min(distances_[column], shortest)) return;
        if (distances_[column] == unreached) touched.push_back(column);
        distances_[column] = further;
        reached_from_[column] = row;
        if (row_of_[column] == none) {
          free_column = column;
          shortest = further;
        } else {
          queue.emplace(further, touched.size(), column);
        }
      });
    };
    scan(start, 0);
    while (!queue.empty() && std::get<0>(queue.top()) < shortest) {
      const auto [distance, turn, column] = queue.top();
      queue.pop();
      if (distance == distances_[column]) scan(row_of_[column], distance);
    }
    // No later path can get out of these columns either, so they stay closed.
    if (free_column == none) {
      for (const Index column : touched) distances_[column] = -1;
      return;
    }

    row_prices_[start] += shortest;
    for (const Index column : touched) {
      const Cost gain = shortest - std::exchange(distances_[column], unreached);
      if (gain <= 0) continue;
      column_prices_[column] -= gain;
      row_prices_[row_of_[column]] += gain;
    }
    for (Index column = free_column; column != none;) {
      const Index row = row_of_[column] = reached_from_[column];
      std::swap(column, column_of_[row]);
    }
  }

  const Pattern* pattern_;
  std::vector<Cost> costs_;
  std::vector<Cost> row_prices_;
  std::vector<Cost> column_prices_;
  std::vector<Cost> distances_;
  std::vector<Index> row_of_;
  std::vector<Index> column_of_;
  std::vector<Index> reached_from_;
};

}  // namespace

std::vector<Index> match_rows(const Pattern& pattern, std::span<const double> values,
                              const Checkpoint& checkpoint) {
  return Assignment(pattern, values).solve(checkpoint);
}

}  // namespace sktune::lu
