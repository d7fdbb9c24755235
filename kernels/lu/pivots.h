// The permutations of P A Q = L U, which with A's pattern fix the patterns of L and U.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "matrix/pattern.h"

namespace sktune::lu {

/// Step k eliminates with the entry in A's row `rows[k]` and column `columns[k]`.
struct Pivots {
  std::vector<Index> rows;
  std::vector<Index> columns;

  bool operator==(const Pivots&) const = default;
};

std::vector<Index> inverse_of(std::span<const Index> order);

/// Throws BAD_PERMUTATION unless both are permutations of `size` items.
void check_pivots(const Pivots& pivots, Index size);

/// The rows and then the columns, as little-endian 32-bit integers.
std::string to_bytes(const Pivots& pivots);
/// Checks them too.
Pivots parse_pivots(std::string_view bytes, Index size);

/// Throws SINGULAR.
[[noreturn]] void refuse_singular(Index column, std::string_view cause);

}  // namespace sktune::lu
