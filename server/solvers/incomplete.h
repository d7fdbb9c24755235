// Preconditioners that are computed from a matrix: Jacobi, IC(0) and ILU(0).
//
// Each takes a square pattern with a full diagonal, and finite values in its order.
#pragma once

#include <vector>

#include "matrix/canonical.h"

namespace sktune {

struct IncompleteFactors {
  std::vector<ValueArray> factors;
  /// Above 0 if the factorization broke down, and this is that of a matrix whose diagonal was
  /// enlarged by so much: as a share of itself for IC(0), and of each row's largest entry for
  /// ILU(0).
  double shift = 0;
};

/// Throws MISSING_DIAGONAL, naming the first such row.
void check_diagonal(const Pattern& pattern);

/// One triangle of a pattern, with the diagonal.
Pattern triangle_of(const Pattern& pattern, Part part);

/// The diagonal's reciprocals. Throws ZERO_PIVOT.
IncompleteFactors jacobi(const Pattern& pattern, const ValueArray& values);

/// L, on the lower triangle, such that L L^T agrees with that triangle of A. The other is not read.
/// Throws NOT_POSITIVE_DEFINITE where no shift helps.
IncompleteFactors incomplete_cholesky(const Pattern& pattern, const Pattern& lower,
                                      const ValueArray& values);

/// L and U, on the two triangles, such that L U agrees with A on its pattern. L's diagonal is meant
/// to be taken as ones. Throws ZERO_PIVOT where no shift helps.
IncompleteFactors incomplete_lu(const Pattern& pattern, const Pattern& lower, const Pattern& upper,
                                const ValueArray& values);

}  // namespace sktune
