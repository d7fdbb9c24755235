// Plain elimination with scaled partial pivoting, which is the specification of every variant and
// the judge of what is singular, and the measure of an answer. Vectors hold whole columns.
#pragma once

#include <cstddef>
#include <span>

#include "kernels/cpu/team.h"
#include "kernels/tridiagonal/batch.h"
#include "matrix/input.h"

namespace sktune::tridiagonal {

/// A batch with its values, or the transpose of each of its systems.
struct Matrix {
  Shape shape;
  const ValueArray* values = nullptr;
  bool transposed = false;
};

/// Throws SINGULAR or OVERFLOW, naming the first system at fault and its row. What is not finite
/// in b reaches only the unknowns that elimination couples to it.
void solve_by_reference(const Matrix& matrix, std::span<const std::byte> b, std::span<std::byte> x,
                        Team& team);

/// Whether the first `count` rows in memory all have |diagonal| >= |lower| + |upper|.
bool is_dominant(const Matrix& matrix, std::int64_t count, Team& team);

/// Throws NOT_FINITE or SINGULAR. Otherwise says whether all rows are dominant.
bool check_values(const Matrix& matrix, Team& team);

/// max |b - A x|_i / (sum_j |a_ij| max|x| + |b_i|), over the systems and columns whose b is finite.
/// Infinite if such an x is not.
double backward_error(const Matrix& matrix, std::span<const std::byte> b,
                      std::span<const std::byte> x, Team& team);

constexpr double backward_error_bound(Precision precision) {
  return precision == Precision::f32 ? 1e-5 : 1e-14;
}

}  // namespace sktune::tridiagonal
