// Small matrices in a form that a test can write out.
#pragma once

#include <vector>

#include "matrix/canonical.h"

namespace sktune::testing {

using Dense = std::vector<std::vector<double>>;

inline Dense dense(const Pattern& pattern, const ValueArray& values) {
  Dense result(pattern.rows, std::vector<double>(pattern.columns));
  for (Index entry = 0; entry < pattern.entries(); ++entry) {
    result[pattern.row_of(entry)][pattern.column_indices[entry]] =
        std::visit([&](const auto& reals) -> double { return reals[entry]; }, values);
  }
  return result;
}

inline Dense dense(MatrixInput input, Part part = Part::whole) {
  const Canonical canonical = canonicalize(input, part);
  return dense(canonical.pattern, arrange(*input.values, canonical.order, Precision::f64));
}

}  // namespace sktune::testing
