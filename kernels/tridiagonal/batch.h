// Tridiagonal systems of one size, and where their rows are. A batch's values are its lower
// diagonals, its diagonals and its upper diagonals, each laid out like one right-hand side.
#pragma once

#include <cstdint>

#include "matrix/pattern.h"

namespace sktune::tridiagonal {

struct Shape {
  Index rows = 0;  ///< Of one system.
  Index systems = 1;
  bool interleaved = false;  ///< All first rows, then all second rows; otherwise system by system.

  [[nodiscard]] std::int64_t size() const { return std::int64_t{rows} * systems; }
  [[nodiscard]] std::int64_t row_step() const { return interleaved ? systems : 1; }
  [[nodiscard]] std::int64_t system_step() const { return interleaved ? 1 : rows; }
  [[nodiscard]] Index row_at(Index place) const {
    return interleaved ? place / systems : place % rows;
  }
  [[nodiscard]] Index system_at(Index place) const {
    return interleaved ? place % systems : place / rows;
  }

  /// Where two of the diagonals start among the values. A transpose needs no copy: its lower
  /// diagonal is the upper one, a row later.
  [[nodiscard]] std::int64_t lower_start(bool transposed) const {
    return transposed ? (2 * size()) - row_step() : 0;
  }
  [[nodiscard]] std::int64_t upper_start(bool transposed) const {
    return transposed ? row_step() : 2 * size();
  }
};

/// A system's first lower and last upper entries may be read, and may hold anything.
template <class Real>
struct Diagonals {
  Diagonals(const Shape& shape, const Buffer<Real>& values, bool transposed)
      : lower(values.data() + shape.lower_start(transposed)),
        diagonal(values.data() + shape.size()),
        upper(values.data() + shape.upper_start(transposed)) {}

  const Real* lower;
  const Real* diagonal;
  const Real* upper;
};

constexpr std::int64_t pieces_of(std::int64_t count, std::int64_t piece) {
  return (count + piece - 1) / piece;
}

}  // namespace sktune::tridiagonal
