// Brings large entries onto the diagonal, so that an ordering's pivots survive the pivot search.
#pragma once

#include <span>
#include <vector>

#include "kernels/cpu/checkpoint.h"
#include "matrix/pattern.h"

namespace sktune::lu {

/// A row for each column, such that the product of those entries is greatest. The diagonal wins
/// close calls, since it keeps a symmetric pattern so. Entries are at most 1 in size.
/// Throws SINGULAR if the pattern allows no such choice.
std::vector<Index> match_rows(const Pattern& pattern, std::span<const double> values,
                              const Checkpoint& checkpoint = never_stop);

}  // namespace sktune::lu
