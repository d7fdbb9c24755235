// The plain row-by-row product, which is the specification of every variant, and the measure of an
// answer.
#pragma once

#include <cstddef>
#include <span>

#include "kernels/cpu/team.h"
#include "matrix/input.h"
#include "matrix/pattern.h"

namespace sktune::product {

/// y = alpha A x + beta initial, for `count` vectors that lie one after another in each array, in
/// the precision of the values. With beta = 0, `initial` is not read. y overlaps neither.
struct Product {
  Index count = 1;
  std::span<const std::byte> x = {};
  std::span<std::byte> y = {};
  double alpha = 1;
  double beta = 0;
  std::span<const std::byte> initial = {};
};

/// Returns false if something overflowed or made a NaN. Here `initial` may be y itself.
bool multiply_rows(const Pattern& pattern, const ValueArray& values, const Product& product);

/// Throws OVERFLOW, naming the first row whose finite inputs gave a result that is not finite.
void multiply_by_reference(const Pattern& pattern, const ValueArray& values,
                           const Product& product);

/// Throws NOT_FINITE, naming the first such entry.
void check_values(const Pattern& pattern, const ValueArray& values, Team& team);

/// The greatest error of a row, as a share of (|alpha||A||x| + |beta||initial|)_i, over the rows
/// whose inputs are finite. Infinite if such a row's y is not.
double backward_error(const Pattern& pattern, const ValueArray& values, const Product& product,
                      Team& team);

/// The largest backward error of a right answer.
double backward_error_bound(const Pattern& pattern, Precision precision);

/// How well an x solves A x = b, with r = b - A x.
struct Residual {
  double backward_error = 0;  ///< max |r_i| / (sum_j |a_ij| max|x| + |b_i|)
  double relative_norm = 0;   ///< |r| / |b|, in 2-norms.
  double rounding = 0;        ///< How far another way of computing that norm may differ from it.
};

/// For one column of each. The matrix is square.
Residual measure_residual(const Pattern& pattern, const ValueArray& values,
                          std::span<const std::byte> b, std::span<const std::byte> x);

}  // namespace sktune::product
