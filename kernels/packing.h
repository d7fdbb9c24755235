// Values in a layout's own order.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "kernels/cpu/team.h"
#include "matrix/input.h"
#include "matrix/pattern.h"

namespace sktune {

/// Where a packed value comes from: an entry of the pattern, or one of the marks below. A layout
/// keeps these, so that new values cost one pass.
using Source = std::uint32_t;
inline constexpr Source minus_one_source = 0x7ffffffd;
inline constexpr Source zero_source = minus_one_source + 1;
inline constexpr Source one_source = zero_source + 1;
inline constexpr Source reciprocal_mark = 0x80000000;

/// Zeros after the last packed value, so that a vector load may run past it.
inline constexpr std::size_t packed_slack = 16;

ValueArray gather(const ValueArray& values, std::span<const Index> sources, Team& team);

/// The values that `sources` name. Empty if a reciprocal overflows or loses digits, in which case
/// only dividing is accurate. They take over the memory of `spare`.
std::optional<ValueArray> pack(std::span<const Source> sources, const ValueArray& values,
                               Team& team, ValueArray spare = {});

}  // namespace sktune
