// Seeded batches of the kinds that tell solvers apart. The tests use them too.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "kernels/cpu/team.h"
#include "kernels/test_vectors.h"
#include "kernels/tridiagonal/batch.h"

namespace sktune::tridiagonal {

enum class Kind : std::uint8_t {
  dominant,
  poisson,  ///< Dominant, but only just.
  random,
  indefinite,  ///< Constant diagonals, whose solutions oscillate and never decay.
  zero_diagonal,
  nearly_singular,
  badly_scaled,
};
inline constexpr std::array<std::string_view, 7> kind_names{
    "dominant",      "poisson",         "random",      "indefinite",
    "zero-diagonal", "nearly singular", "badly scaled"};

/// From -1 to 1, and never 0.
inline double uniform(std::uint64_t seed) {
  const double number = scrambled(seed);
  return (2 * number) - std::copysign(1 - 0x1p-24, number);
}

inline std::array<double, 3> row_of(Kind kind, const Shape& shape, Index place,
                                    std::uint64_t seed) {
  const auto draw = [&](int entry) { return uniform((seed << 32) + (4ULL * place) + entry); };
  const Index row = shape.row_at(place);
  const bool is_odd_end = row + 1 == shape.rows && row % 2 == 0;
  switch (kind) {
    case Kind::dominant:
      return {draw(0), 2.5 + std::abs(draw(1)), draw(2)};
    case Kind::poisson:
      return {-1, 2, -1};
    case Kind::random:
      return {draw(0), draw(1), draw(2)};
    case Kind::indefinite:
      return {-1, 2 * uniform(seed + shape.system_at(place)), -1};
    case Kind::zero_diagonal:  // Symmetric in pairs, or the solution would grow exponentially.
      return {row % 2 == 0 ? draw(0) : 1, is_odd_end ? 1.0 : 0.0, row % 2 == 0 ? 1 : draw(2)};
    case Kind::nearly_singular:  // Shifted to within rounding of an eigenvalue.
      return {-1, (2 * std::cos(M_PI / (shape.rows + 1))) + 0x1p-22, -1};
    case Kind::badly_scaled:
      const double scale = std::exp2(40 * draw(3));
      return {scale * draw(0), scale * draw(1), scale * draw(2)};
  }
  return {};
}

/// The entries that are ignored hold `outside`.
template <class Real>
Buffer<Real> make_values(Kind kind, const Shape& shape, std::uint64_t seed, Real outside,
                         Team& team) {
  const std::int64_t size = shape.size();
  Buffer<Real> values(3 * size);
  team.for_pieces(size, 1 << 14, [&](Index place, Index end) {
    for (; place < end; ++place) {
      const auto [lower, diagonal, upper] = row_of(kind, shape, place, seed);
      const Index row = shape.row_at(place);
      values[place] = row == 0 ? outside : lower;
      values[size + place] = diagonal;
      values[(2 * size) + place] = row + 1 == shape.rows ? outside : upper;
    }
  });
  return values;
}

template <class Real>
Buffer<Real> make_vector(std::int64_t size, std::uint64_t seed, Team& team) {
  Buffer<Real> vector(size);
  team.for_pieces(size, 1 << 14, [&](std::int64_t place, std::int64_t end) {
    for (; place < end; ++place) vector[place] = uniform(~((seed << 32) + place));
  });
  return vector;
}

}  // namespace sktune::tridiagonal
