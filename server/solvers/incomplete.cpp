#include "server/solvers/incomplete.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "sktune/error.h"

namespace sktune {
namespace {

Index diagonal_entry(const Pattern& pattern, Index row) {
  const std::span columns = pattern.row(row);
  return pattern.row_offsets[row] +
         static_cast<Index>(std::ranges::lower_bound(columns, row) - columns.begin());
}

/// A pivot that has lost all but this share of its size to cancellation is mostly rounding error.
template <class Real>
constexpr Real least_pivot_share = 64 * std::numeric_limits<Real>::epsilon();

/// Manteuffel's remedy: `factor(shift)` returns the row at which it broke down, and is tried again
/// with ever larger shifts. A large enough one makes any matrix diagonally dominant.
template <class Factor>
double shift_until_sound(const Factor& factor, const char* reason) {
  constexpr double first_shift = 1e-3;
  constexpr double last_shift = 1e3;
  for (double shift = 0;; shift = std::max(4 * shift, first_shift)) {
    const std::optional<Index> row = factor(shift);
    if (!row) return shift;
    if (shift > last_shift) {
      throw Error(Code::invalid_argument, reason,
                  "the incomplete factorization breaks down here, however its diagonal is shifted",
                  {*row});
    }
  }
}

/// l_ij = (a_ij - sum_k l_ik l_jk) / l_jj, a row at a time. `dense` holds the row so far, and zeros
/// outside the pattern.
template <class Real>
std::optional<Index> factor_cholesky(const Pattern& pattern, const Pattern& lower,
                                     const Buffer<Real>& values, Real shift, Buffer<Real>& factor) {
  const Index* columns = lower.column_indices.data();
  Buffer<Real> dense(lower.rows, 0);
  for (Index row = 0; row < lower.rows; ++row) {
    const Index first = lower.row_offsets[row];
    const Index diagonal = lower.row_offsets[row + 1] - 1;
    const Real* given = &values[pattern.row_offsets[row]];
    const Real start = given[diagonal - first] * (1 + shift);
    if (start <= 0) {
      throw Error(Code::invalid_argument, "NOT_POSITIVE_DEFINITE",
                  "the diagonal entry is not positive, and IC(0) needs a positive definite matrix",
                  {row});
    }
    Real pivot = start;
    for (Index entry = first; entry < diagonal; ++entry) {
      const Index column = columns[entry];
      const Index its_diagonal = lower.row_offsets[column + 1] - 1;
      Real sum = given[entry - first];
      // From the diagonal back, and no further than this row reaches.
      for (Index other = its_diagonal - 1;
           other >= lower.row_offsets[column] && columns[other] >= columns[first]; --other) {
        sum -= factor[other] * dense[columns[other]];
      }
      dense[column] = factor[entry] = sum / factor[its_diagonal];
      pivot -= factor[entry] * factor[entry];
    }
    if (!(pivot > least_pivot_share<Real> * start) || !std::isfinite(pivot)) return row;
    factor[diagonal] = std::sqrt(pivot);
    for (Index entry = first; entry < diagonal; ++entry) dense[columns[entry]] = 0;
  }
  return std::nullopt;
}

/// Eliminates a row at a time in `dense`. What falls outside the pattern lands there too, but is
/// overwritten before any row reads it.
template <class Real>
std::optional<Index> factor_lu(const Pattern& pattern, const Pattern& lower, const Pattern& upper,
                               const Buffer<Real>& values, Real shift, Buffer<Real>& l,
                               Buffer<Real>& u) {
  Buffer<Real> dense(pattern.rows, 0);
  for (Index row = 0; row < pattern.rows; ++row) {
    Real largest = 0;
    for (Index entry = pattern.row_offsets[row]; entry < pattern.row_offsets[row + 1]; ++entry) {
      dense[pattern.column_indices[entry]] = values[entry];
      largest = std::max(largest, std::abs(values[entry]));
    }
    if (largest == 0) {
      throw Error(Code::invalid_argument, "ZERO_PIVOT",
                  "the whole row is zero, so the matrix is singular", {row});
    }
    dense[row] += std::copysign(shift * largest, dense[row]);
    const Real start = std::abs(dense[row]);

    bool is_finite = true;
    const Index diagonal = lower.row_offsets[row + 1] - 1;
    for (Index entry = lower.row_offsets[row]; entry < diagonal; ++entry) {
      const Index column = lower.column_indices[entry];
      const Index pivot = upper.row_offsets[column];
      const Real multiplier = l[entry] = dense[column] / u[pivot];
      is_finite &= std::isfinite(multiplier);
      for (Index other = pivot + 1; other < upper.row_offsets[column + 1]; ++other) {
        dense[upper.column_indices[other]] -= multiplier * u[other];
      }
    }
    l[diagonal] = 1;
    for (Index entry = upper.row_offsets[row]; entry < upper.row_offsets[row + 1]; ++entry) {
      is_finite &= std::isfinite(u[entry] = dense[upper.column_indices[entry]]);
    }
    const bool is_sound = std::isnormal(dense[row]) &&
                          std::abs(dense[row]) > least_pivot_share<Real> * start && is_finite;
    if (!is_sound) return row;
  }
  return std::nullopt;
}

}  // namespace

void check_diagonal(const Pattern& pattern) {
  for (Index row = 0; row < pattern.rows; ++row) {
    if (std::ranges::binary_search(pattern.row(row), row)) continue;
    throw Error(Code::invalid_argument, "MISSING_DIAGONAL",
                "no diagonal entry is stored, and this preconditioner needs one", {row});
  }
}

Pattern triangle_of(const Pattern& pattern, Part part) {
  Pattern triangle{pattern.rows, pattern.columns, {0}, {}};
  triangle.row_offsets.reserve(pattern.rows + 1);
  triangle.column_indices.reserve((pattern.entries() / 2) + pattern.rows);
  for (Index row = 0; row < pattern.rows; ++row) {
    for (const Index column : pattern.row(row)) {
      if (part == Part::lower ? column <= row : column >= row) {
        triangle.column_indices.push_back(column);
      }
    }
    triangle.row_offsets.push_back(static_cast<Index>(triangle.column_indices.size()));
  }
  return triangle;
}

IncompleteFactors jacobi(const Pattern& pattern, const ValueArray& values) {
  IncompleteFactors result;
  std::visit(
      [&]<class Real>(const Buffer<Real>& reals) {
        Buffer<Real> reciprocals(pattern.rows);
        for (Index row = 0; row < pattern.rows; ++row) {
          reciprocals[row] = 1 / reals[diagonal_entry(pattern, row)];
          if (std::isfinite(reciprocals[row])) continue;
          throw Error(Code::invalid_argument, "ZERO_PIVOT",
                      "the diagonal entry is zero, and the Jacobi preconditioner divides by it",
                      {row});
        }
        result.factors.emplace_back(std::move(reciprocals));
      },
      values);
  return result;
}

IncompleteFactors incomplete_cholesky(const Pattern& pattern, const Pattern& lower,
                                      const ValueArray& values) {
  IncompleteFactors result;
  std::visit(
      [&]<class Real>(const Buffer<Real>& reals) {
        Buffer<Real> factor(lower.entries());
        result.shift = shift_until_sound(
            [&](Real shift) { return factor_cholesky(pattern, lower, reals, shift, factor); },
            "NOT_POSITIVE_DEFINITE");
        result.factors.emplace_back(std::move(factor));
      },
      values);
  return result;
}

IncompleteFactors incomplete_lu(const Pattern& pattern, const Pattern& lower, const Pattern& upper,
                                const ValueArray& values) {
  IncompleteFactors result;
  std::visit(
      [&]<class Real>(const Buffer<Real>& reals) {
        Buffer<Real> l(lower.entries());
        Buffer<Real> u(upper.entries());
        result.shift = shift_until_sound(
            [&](Real shift) { return factor_lu(pattern, lower, upper, reals, shift, l, u); },
            "ZERO_PIVOT");
        result.factors.emplace_back(std::move(l));
        result.factors.emplace_back(std::move(u));
      },
      values);
  return result;
}

}  // namespace sktune
