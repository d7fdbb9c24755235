// Hides the copies of b and x behind the solve. Early tiles often need only the start of b, and the
// start of x is often final long before the last tile runs.
#pragma once

#include <span>
#include <vector>

#include "kernels/triangular/gpu/slices.h"

namespace sktune::triangular {

/// One launch, with the steps of b to fetch before it and those of x to return after it.
struct Leg {
  Extent tiles;
  Extent fetched;
  Extent returned;
};

/// Cuts the tiles where they reach into the next of b's `pieces`, and where they finish one of x's.
std::vector<Leg> plan_legs(std::span<const Extent> tiles, Index rows, int pieces);

/// Either some steps of one column, or all the steps of several.
void fetch_b(const Context& context, const Operands& operands, Extent columns, Extent steps);
void return_x(const Context& context, const Operands& operands, Extent columns, Extent steps);

}  // namespace sktune::triangular
