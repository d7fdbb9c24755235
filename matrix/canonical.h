// From a matrix as given to its canonical pattern, and from its values to that pattern's order.
#pragma once

#include <cstdint>
#include <optional>

#include "matrix/input.h"
#include "matrix/pattern.h"

namespace sktune {

/// Which entries of a matrix to keep. Both triangles include the diagonal.
enum class Part : std::uint8_t { whole, lower, upper };

/// Where each of the caller's values goes.
struct ValueOrder {
  static constexpr Index dropped = -1;

  std::size_t given_count = 0;
  Index entries = 0;
  /// An entry of the pattern, or `dropped`, for each given value. Absent when the given order is
  /// the canonical one.
  std::optional<Buffer<Index>> targets;
};

struct Canonical {
  Pattern pattern;
  ValueOrder order;
};

/// Refuses a shape past the limits, or one that its data is far too short to fill. It needs only
/// the lengths, so a reader can call it before it allocates anything.
void check_shape(std::int64_t rows, std::int64_t columns, std::int64_t entries,
                 std::int64_t offsets = 0);

/// Validates the input, then sorts it and merges duplicates. Explicit zeros stay. It may take the
/// index arrays out of `input`, and leaves the values there.
Canonical canonicalize(MatrixInput& input, Part part = Part::whole);

/// Redirects `given.order` to the entries of `pattern`. Throws PATTERN_CHANGED, naming the entry,
/// if `given` has one that `pattern` lacks.
ValueOrder order_within(Canonical given, const Pattern& pattern);

/// The values in the pattern's order, duplicates summed and absent entries zero.
ValueArray arrange(ValueArray given, const ValueOrder& order, Precision precision);

}  // namespace sktune
