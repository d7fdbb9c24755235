// Numbers as people and programs spell them, read exactly and whatever the locale.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace sktune::io {

/// The whole of `word` as an integer.
std::optional<std::int64_t> parse_integer(std::string_view word);

/// The whole of `word` as the nearest double. It takes `+1.5`, `.5`, `12.`, Fortran's `1.0D+03`,
/// `inf` and `nan`. A finite number too large for a double is none; one too small is zero.
std::optional<double> parse_real(std::string_view word);

}  // namespace sktune::io
