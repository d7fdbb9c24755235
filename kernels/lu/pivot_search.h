// Threshold partial pivoting, by KLU or, where fill is heavy, by SuperLU.
#pragma once

#include "kernels/lu/ordering.h"

namespace sktune::lu {

/// Factors the matrix in the proposed order, and keeps each proposed pivot that is at least
/// `threshold` times the largest candidate in its column. Throws SINGULAR, naming the column.
/// The libraries can't be interrupted, so the checkpoint comes before the elimination.
Pivots search_pivots(const Pattern& matrix, std::span<const double> values,
                     const Proposal& proposal, double threshold,
                     const Checkpoint& checkpoint = never_stop);

}  // namespace sktune::lu
