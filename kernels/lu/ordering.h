// Orders of elimination that keep fill low.
#pragma once

#include "kernels/cpu/checkpoint.h"
#include "kernels/lu/budget.h"
#include "kernels/lu/supernodes.h"
#include "sktune/lu.h"

namespace sktune::lu {

struct Proposal {
  Ordering ordering = Ordering::natural;
  Pivots pivots;
  FactorCost cost;  ///< If the pivot search changes none of them.
};

/// Orders the pivots of a matching, which gives a row for each column. `automatic` takes the
/// ordering with the least predicted work. Throws TOO_MUCH_FILL. The libraries can't be
/// interrupted, so the checkpoint comes before and after each ordering.
Proposal propose_pivots(const Pattern& matrix, std::span<const Index> matching, Ordering ordering,
                        const Budget& budget, const Checkpoint& checkpoint = never_stop);

}  // namespace sktune::lu
