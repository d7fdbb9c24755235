// One set of a matrix's values, ready to be factored and to judge answers by.
#pragma once

#include <memory>

#include "kernels/cpu/team.h"
#include "matrix/input.h"
#include "matrix/pattern.h"

namespace sktune::lu {

/// Of one right-hand side, in the maximum norm.
struct Residual {
  double backward_error = 0;  ///< max |r_i| / (sum_j |a_ij| max|x| + |b_i|); infinite for a NaN.
  double norm = 0;
  double b_norm = 0;
  double x_norm = 0;
};

struct ScaledMatrix {
  /// Throws NOT_FINITE, naming the entry.
  ScaledMatrix(std::shared_ptr<const Pattern> given_pattern, ValueArray given_values, Team& team);

  /// Leaves b - A x in `r`.
  template <class Real>
  Residual residual(const Real* b, const Real* x, double x_norm, Real* r, Team& team) const;

  std::shared_ptr<const Pattern> pattern;
  ValueArray values;
  Buffer<double> row_sums;  ///< Of sizes.
  double norm = 0;          ///< The greatest of those.
  /// Powers of two, so that scaling rounds nothing. They bring each row's sum to 1/2 or up to 1.
  Buffer<double> scales;
  ValueArray inputs;  ///< The scaled values, and a zero; see `Load`.
};

/// The largest backward error of a right answer.
double backward_error_bound(const Pattern& pattern, Precision precision);

}  // namespace sktune::lu
