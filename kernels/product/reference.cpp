#include "kernels/product/reference.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/floating.h"
#include "kernels/product/variant.h"
#include "sktune/error.h"

namespace sktune::product {
namespace {

/// Keeps a measure's own rounding, and its overflow, out of it.
using Wide = long double;

/// `item` counts through the rows of one vector after another.
template <class Real>
double error_of(const Pattern& pattern, const Buffer<Real>& values, const Product& product,
                std::int64_t item) {
  const auto row = static_cast<Index>(item % pattern.rows);
  const Real* x = as_reals<Real>(product.x).data() + (item / pattern.rows * pattern.columns);
  const Wide alpha = static_cast<Real>(product.alpha);
  const Wide beta = static_cast<Real>(product.beta);
  Wide exact = beta == 0 ? 0 : beta * as_reals<Real>(product.initial)[item];
  Wide scale = std::abs(exact) + (std::numeric_limits<Real>::min() * (1 + std::abs(alpha)));
  for (Index entry = pattern.row_offsets[row]; entry < pattern.row_offsets[row + 1]; ++entry) {
    const Wide term = alpha * values[entry] * x[pattern.column_indices[entry]];
    exact += term;
    scale += std::abs(term);
  }
  if (!std::isfinite(scale)) return 0;
  const Real found = as_reals<Real>(product.y)[item];
  return std::isfinite(found) ? static_cast<double>(std::abs(found - exact) / scale)
                              : std::numeric_limits<double>::infinity();
}

template <class Real>
Residual residual_of(const Pattern& pattern, const Buffer<Real>& values, std::span<const Real> b,
                     std::span<const Real> x) {
  Wide largest = 0;
  for (const Real unknown : x) largest = std::max<Wide>(largest, std::abs(unknown));
  Residual result;
  Wide r_squares = 0;
  Wide b_squares = 0;
  Wide scale_squares = 0;
  for (Index row = 0; row < pattern.rows; ++row) {
    Wide r = b[row];
    Wide scale = std::abs(r);
    for (Index entry = pattern.row_offsets[row]; entry < pattern.row_offsets[row + 1]; ++entry) {
      r -= Wide{values[entry]} * x[pattern.column_indices[entry]];
      scale += std::abs(values[entry]) * largest;
    }
    if (r != 0)
      result.backward_error = std::max<double>(result.backward_error, std::abs(r) / scale);
    r_squares += r * r;
    b_squares += Wide{b[row]} * b[row];
    scale_squares += scale * scale;
  }
  if (b_squares == 0) return result;
  result.relative_norm = std::sqrt(r_squares / b_squares);
  result.rounding =
      std::sqrt(scale_squares / b_squares) *
      backward_error_bound(pattern, sizeof(Real) == 4 ? Precision::f32 : Precision::f64);
  return result;
}

}  // namespace

Residual measure_residual(const Pattern& pattern, const ValueArray& values,
                          std::span<const std::byte> b, std::span<const std::byte> x) {
  return std::visit(
      [&]<class Real>(const Buffer<Real>& reals) {
        return residual_of(pattern, reals, as_reals<Real>(b), as_reals<Real>(x));
      },
      values);
}

bool multiply_rows(const Pattern& pattern, const ValueArray& values, const Product& product) {
  const auto multiply = [&]<class Real>(const Buffer<Real>& reals) {
    const auto alpha = static_cast<Real>(product.alpha);
    const auto beta = static_cast<Real>(product.beta);
    for (std::int64_t vector = 0, item = 0; vector < product.count; ++vector) {
      const Real* x = as_reals<Real>(product.x).data() + (vector * pattern.columns);
      for (Index row = 0; row < pattern.rows; ++row, ++item) {
        Real sum = 0;
        for (Index entry = pattern.row_offsets[row]; entry < pattern.row_offsets[row + 1];
             ++entry) {
          sum += reals[entry] * x[pattern.column_indices[entry]];
        }
        as_reals<Real>(product.y)[item] =
            beta == 0 ? alpha * sum
                      : (alpha * sum) + (beta * as_reals<Real>(product.initial)[item]);
      }
    }
  };
  return stays_finite([&] { std::visit(multiply, values); });
}

void multiply_by_reference(const Pattern& pattern, const ValueArray& values,
                           const Product& product) {
  if (multiply_rows(pattern, values, product)) return;
  for (std::int64_t item = 0; item < std::int64_t{pattern.rows} * product.count; ++item) {
    const auto error = [&](const auto& reals) { return error_of(pattern, reals, product, item); };
    if (std::isinf(std::visit(error, values))) {
      throw Error(Code::out_of_range, "OVERFLOW", "the product is too large for this precision",
                  {item % pattern.rows});
    }
  }
}

void check_values(const Pattern& pattern, const ValueArray& values, Team& team) {
  std::visit(
      [&]<class Real>(const Buffer<Real>& reals) {
        // An earlier entry scores higher, so that the first fault is the one named.
        const double score = greatest(team, pattern.entries(), [&](Index entry) {
          return std::isfinite(reals[entry]) ? 0 : pattern.entries() - entry;
        });
        if (score == 0) return;
        const Index entry = pattern.entries() - static_cast<Index>(score);
        throw Error(Code::invalid_argument, "NOT_FINITE",
                    sizeof(Real) == sizeof(float)
                        ? "the value is NaN, infinite or too large for single precision"
                        : "the value is NaN or infinite",
                    {pattern.row_of(entry), pattern.column_indices[entry]});
      },
      values);
}

double backward_error(const Pattern& pattern, const ValueArray& values, const Product& product,
                      Team& team) {
  return std::visit(
      [&](const auto& reals) {
        return greatest(team, std::int64_t{pattern.rows} * product.count,
                        [&](std::int64_t item) { return error_of(pattern, reals, product, item); });
      },
      values);
}

double backward_error_bound(const Pattern& pattern, Precision precision) {
  const double terms = longest_row(pattern) + 1.0;
  return precision == Precision::f32
             ? std::max(1e-5, terms * std::numeric_limits<float>::epsilon())
             : std::max(1e-14, terms * std::numeric_limits<double>::epsilon());
}

}  // namespace sktune::product
