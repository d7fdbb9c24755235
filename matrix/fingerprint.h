// The name under which a pattern's plans are stored.
#pragma once

#include <string>
#include <string_view>

#include "matrix/pattern.h"

namespace sktune {

/// SHA-256, as 64 lower-case hex digits, of: the 8 bytes "sktune1\n", then the row count, the
/// column count, the row offsets and the column indices, all as little-endian 32-bit integers.
std::string fingerprint(const Pattern& pattern);

/// SHA-256 of a text, as 64 lower-case hex digits.
std::string sha256(std::string_view text);

}  // namespace sktune
