// A five-point stencil, or its lower triangle, with a solution that is known.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sktune/types.h"

namespace sktune::bench {

/// Diagonally dominant, so that a right x is right to nearly every digit.
class Grid {
 public:
  Grid(int width, int height, bool is_lower);

  /// Sets the diagonal, which must be above 4, and b to match.
  void set_diagonal(double diagonal);

  [[nodiscard]] client::MatrixView view() const;
  [[nodiscard]] std::span<const double> values() const { return values_; }

  std::vector<double> x;
  std::vector<double> b;

 private:
  std::vector<std::int32_t> offsets_{0};
  std::vector<std::int32_t> columns_;
  std::vector<double> values_;
};

/// Throws unless they agree to 1e-9.
void check(std::span<const double> result, std::span<const double> expected);

}  // namespace sktune::bench
