// Seeded triangles of the shapes that solvers meet, and the OpenCL device that tests use.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "matrix/input.h"
#include "matrix/pattern.h"

namespace sktune::testing {

using Random = std::mt19937_64;

/// $SKTUNE_TEST_DEVICE, or the first that OpenCL lists.
inline std::string test_device() {
  const char* chosen = std::getenv("SKTUNE_TEST_DEVICE");  // NOLINT(concurrency-mt-unsafe)
  return chosen != nullptr ? chosen : "0";
}

inline int between(Random& random, int least, int greatest) {
  return std::uniform_int_distribution(least, greatest)(random);
}

enum class Shape : std::uint8_t { scattered, band, stencil, blocks, hubs, chain, wide, count };

/// The columns, left of the diagonal, of one row.
inline std::set<Index> random_row(Random& random, Shape shape, Index row, Index width) {
  std::set<Index> columns;
  const auto add_random = [&](int count, Index least, Index end) {
    for (; count > 0 && end > 0; --count)
      columns.insert(between(random, std::max(least, 0), end - 1));
  };
  switch (shape) {
    case Shape::scattered:
      add_random(between(random, 0, width), 0, row);
      break;
    case Shape::band:
      add_random(between(random, 1, 8), row - width, row);
      break;
    case Shape::stencil:
      if (row % width > 0) columns.insert(row - 1);
      if (row >= width) columns.insert(row - width);
      break;
    case Shape::blocks:  // Dense diagonal blocks, and runs from earlier ones, as in a factor.
      for (Index column = row - (row % (4 * width)); column < row; ++column) columns.insert(column);
      for (Index column = row / 3; column < std::min(row, (row / 3) + width); ++column) {
        columns.insert(column);
      }
      break;
    case Shape::hubs:
      add_random(between(random, 0, 40) == 0 ? row : between(random, 0, 3), 0, row);
      break;
    case Shape::chain:
      add_random(1, row - 1, row);
      break;
    default:
      add_random(between(random, 0, row % 16 == 0 ? 600 : 6), 0, row / 4);
  }
  return columns;
}

/// A lower triangle. Without `full_diagonal` some diagonal entries are absent.
inline Pattern random_lower(Random& random, Shape shape, Index rows, bool full_diagonal = true) {
  Pattern pattern{.rows = rows, .columns = rows, .row_offsets = {0}, .column_indices = {}};
  const Index width = between(random, 2, 40);
  for (Index row = 0; row < rows; ++row) {
    for (const Index column : random_row(random, shape, row, width)) {
      pattern.column_indices.push_back(column);
    }
    if (full_diagonal || between(random, 0, 1) == 0) pattern.column_indices.push_back(row);
    pattern.row_offsets.push_back(static_cast<Index>(pattern.column_indices.size()));
  }
  return pattern;
}

template <class Real>
Buffer<Real> random_vector(Random& random, std::size_t size) {
  Buffer<Real> values(size);
  for (Real& value : values) value = std::uniform_real_distribution<Real>(-1, 1)(random);
  return values;
}

/// Each row's entries off the diagonal add up to less than 1 in size, and the diagonal's is more.
template <class Real>
Buffer<Real> dominant_values(Random& random, const Pattern& pattern) {
  Buffer<Real> values = random_vector<Real>(random, pattern.entries());
  for (Index row = 0; row < pattern.rows; ++row) {
    for (Index entry = pattern.row_offsets[row]; entry < pattern.row_offsets[row + 1]; ++entry) {
      Real& value = values[entry];
      value = pattern.column_indices[entry] == row ? value + std::copysign(Real{1}, value)
                                                   : value / pattern.row(row).size();
    }
  }
  return values;
}

}  // namespace sktune::testing
