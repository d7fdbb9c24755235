// Small helpers for arrays of real numbers.
#pragma once

#include <algorithm>
#include <cfenv>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <type_traits>

#include "kernels/cpu/team.h"

namespace sktune {

template <class Real, class Byte>
auto as_reals(std::span<Byte> bytes) {
  using Item = std::conditional_t<std::is_const_v<Byte>, const Real, Real>;
  return std::span(reinterpret_cast<Item*>(bytes.data()), bytes.size() / sizeof(Real));
}

/// Runs `body`, and says whether it did without overflow and without making a NaN. The processor
/// keeps these flags anyway, so kernels need not look at their results.
template <class Body>
bool stays_finite(const Body& body) {
  constexpr int faults = FE_OVERFLOW | FE_INVALID;
  if (std::fetestexcept(faults) != 0) std::feclearexcept(faults);
  body();
  return std::fetestexcept(faults) == 0;
}

/// The greatest `measure(item)` for items in [0, count), or 0.
template <class Measure>
double greatest(Team& team, std::int64_t count, const Measure& measure) {
  std::mutex mutex;
  double result = 0;
  team.for_pieces(count, std::max<std::int64_t>(count / 256, 2048), [&](auto first, auto end) {
    double piece = 0;
    for (auto item = first; item < end; ++item) piece = std::max<double>(piece, measure(item));
    const std::scoped_lock lock(mutex);
    result = std::max(result, piece);
  });
  return result;
}

}  // namespace sktune
