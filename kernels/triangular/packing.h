// What the variants that store rows in an order of their own have in common.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "kernels/triangular/variant.h"

namespace sktune::triangular {

/// Where a packed value comes from: an entry of the pattern, or one of the marks below. A layout
/// keeps these, so that new values cost one pass.
using Source = std::uint32_t;
inline constexpr Source minus_one_source = 0x7ffffffd;
inline constexpr Source zero_source = minus_one_source + 1;
inline constexpr Source one_source = zero_source + 1;
inline constexpr Source reciprocal_mark = 0x80000000;

/// The source of the factor that finishes a row.
inline Source reciprocal_source(const Sweep& sweep, Index row) {
  const Index pivot = sweep.pivot(row);
  return pivot == Sweep::no_entry ? one_source : reciprocal_mark | static_cast<Source>(pivot);
}

/// Zeros after the last packed value, so that a vector load may run past it.
inline constexpr std::size_t packed_slack = 16;

/// The values that `sources` name. Empty if a reciprocal overflows or loses digits, in which case
/// only dividing is accurate.
std::optional<ValueArray> pack(std::span<const Source> sources, const ValueArray& values,
                               Team& team);

}  // namespace sktune::triangular
