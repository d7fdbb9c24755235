// Orders of rows that respect their dependencies, and that the variants cut into tiles.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/triangular/variant.h"

namespace sktune::triangular {

/// A band of this many levels leaves the rows in the matrix's own order.
inline constexpr int all_levels_band = 1 << 28;

struct Ordering {
  /// Rows are grouped into bands of so many levels.
  int band_levels = 1;
  /// A band's rows are in substitution's order, which keeps neighbours together in most matrices
  /// but not in those that are numbered front by front. With `cones`, only those of its first level
  /// are, and each of the others follows as soon as its dependencies allow.
  bool cones = false;
};

Buffer<Index> order_rows(const Context& context, LevelRange levels, Ordering ordering);

/// The positions of `keys` in ascending order of key, ties as they stand. Takes linear time.
std::vector<Index> stable_order(std::span<const std::uint64_t> keys);

}  // namespace sktune::triangular
