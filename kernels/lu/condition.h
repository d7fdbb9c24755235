// How far a factorization can be trusted. These work on the panels as they lie, so that they need
// no layout or plan for the transposes, which most callers never solve with.
#pragma once

#include <limits>

#include "kernels/lu/scaled_matrix.h"
#include "kernels/lu/structure.h"

namespace sktune::lu {

constexpr double epsilon_of(Precision precision) {
  return precision == Precision::f32 ? std::numeric_limits<float>::epsilon()
                                     : std::numeric_limits<double>::epsilon();
}

struct PivotSizes {
  double least = std::numeric_limits<double>::infinity();  ///< 0 if any can't be divided by.
  Index least_step = 0;
  double greatest_reciprocal = 0;  ///< Of the pivots that the rows would have without scaling.
};

/// Also fills in what follows the panels; see `Structure::derived_place`.
PivotSizes invert_pivots(const Structure& structure, ValueArray& panels, const ScaledMatrix& matrix,
                         Team& team);

/// x = (L U)^-1 x, or the same with the transpose.
void substitute(const Supernodes& supernodes, const ValueArray& panels, bool transposed,
                std::span<double> x);

/// A lower bound on |A|_1 |A^-1|_1 that is rarely off by more than a factor of 3.
double estimate_condition(const Structure& structure, const ValueArray& panels,
                          const ScaledMatrix& matrix);

/// max |U| / max |A|, with rows scaled.
double pivot_growth(const Structure& structure, const ValueArray& panels,
                    const ScaledMatrix& matrix, Team& team);

}  // namespace sktune::lu
