// One core copies a million doubles in about the time that a GPU takes to solve with them.
#pragma once

#include <cstddef>
#include <span>

namespace sktune::client {

/// `memcpy`, shared with up to three sleeping threads when it is large. Thread-safe.
void parallel_copy(std::span<const std::byte> source, std::byte* destination);

}  // namespace sktune::client
