#include "kernels/lu/scaled_matrix.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <mutex>

#include "kernels/lu/condition.h"
#include "kernels/product/reference.h"

namespace sktune::lu {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Rows that hold about as many entries as repay a thread.
std::int64_t row_grain(const Pattern& pattern) {
  return 1 + (std::int64_t{8192} * pattern.rows / (pattern.entries() + 1));
}

double scale_for(double sum) {
  constexpr int fraction_bits = 52;
  const auto exponent = std::bit_cast<std::int64_t>(sum) >> fraction_bits;
  return std::bit_cast<double>(std::max<std::int64_t>(2045 - exponent, 1) << fraction_bits);
}

}  // namespace

ScaledMatrix::ScaledMatrix(std::shared_ptr<const Pattern> given_pattern, ValueArray given_values,
                           Team& team)
    : pattern(std::move(given_pattern)),
      values(std::move(given_values)),
      row_sums(pattern->rows),
      scales(pattern->rows) {
  constexpr double largest = std::numeric_limits<double>::max();
  const auto scale = [&]<class Real>(const Buffer<Real>& reals) {
    Buffer<Real>& scaled = inputs.emplace<Buffer<Real>>(reals.size() + 1);
    scaled.back() = 0;
    std::mutex mutex;
    team.for_pieces(pattern->rows, row_grain(*pattern), [&](Index first, Index end) {
      const Index* offsets = pattern->row_offsets.data();
      double greatest = 0;
      for (Index row = first; row < end; ++row) {
        double sum = 0;
        for (Index entry = offsets[row]; entry < offsets[row + 1]; ++entry)
          sum += std::abs(reals[entry]);
        sum = row_sums[row] = std::min(largest, sum);  // Also for a NaN.
        greatest = std::max(greatest, sum);
        const double factor = scales[row] = scale_for(sum);
        for (Index entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
          scaled[entry] = static_cast<Real>(reals[entry] * factor);
        }
      }
      const std::scoped_lock lock(mutex);
      norm = std::max(norm, greatest);
    });
    if (norm == largest) product::check_values(*pattern, values, team);
  };
  std::visit(scale, values);
}

template <class Real>
Residual ScaledMatrix::residual(const Real* b, const Real* x, double x_norm, Real* r,
                                Team& team) const {
  const Real* reals = std::get<Buffer<Real>>(values).data();
  // Below the least normal number, x and the products have no relative accuracy.
  constexpr double underflow = std::numeric_limits<Real>::min();
  const double x_size = x_norm + underflow;
  Residual result{.x_norm = x_norm};
  std::mutex mutex;
  team.for_pieces(pattern->rows, row_grain(*pattern), [&](Index first, Index end) {
    const Index* offsets = pattern->row_offsets.data();
    const Index* columns = pattern->column_indices.data();
    Residual piece;
    double witness = 0;  // A maximum would pass over a NaN.
    for (Index row = first; row < end; ++row) {
      double rest = b[row];
      for (Index entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
        rest -= static_cast<double>(reals[entry]) * x[columns[entry]];
      }
      r[row] = static_cast<Real>(rest);
      const double b_size = std::abs(b[row]);
      const double error = std::abs(rest) / ((row_sums[row] * x_size) + b_size + underflow);
      witness += error;
      piece.backward_error = std::max(piece.backward_error, error);
      piece.norm = std::max(piece.norm, std::abs(rest));
      piece.b_norm = std::max(piece.b_norm, b_size);
    }
    const std::scoped_lock lock(mutex);
    result.backward_error =
        std::isnan(witness) ? infinity : std::max(result.backward_error, piece.backward_error);
    result.norm = std::max(result.norm, piece.norm);
    result.b_norm = std::max(result.b_norm, piece.b_norm);
  });
  return result;
}

template Residual ScaledMatrix::residual(const float*, const float*, double, float*, Team&) const;
template Residual ScaledMatrix::residual(const double*, const double*, double, double*,
                                         Team&) const;

double backward_error_bound(const Pattern& pattern, Precision precision) {
  std::size_t longest = 0;
  for (Index row = 0; row < pattern.rows; ++row)
    longest = std::max(longest, pattern.row(row).size());
  return std::max(precision == Precision::f32 ? 1e-5 : 1e-14,
                  static_cast<double>(longest) * epsilon_of(precision));
}

}  // namespace sktune::lu
