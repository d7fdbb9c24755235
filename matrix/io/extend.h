// Growing an array towards a size that a file declares but has yet to prove.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "matrix/buffer.h"

namespace sktune::io {

/// Adds `count` unwritten items and returns them. The capacity runs through ..., declared / 16,
/// declared: a true file has a fifteenth of its items copied, and a false one gets no more than 16
/// times the memory that it has filled.
template <class T>
std::span<T> extend(Buffer<T>& items, std::size_t count, std::size_t declared) {
  constexpr std::size_t growth = 16;
  const std::size_t size = items.size() + count;
  if (size > items.capacity()) {
    std::size_t capacity = std::max(declared, size);
    while (capacity / growth >= size) capacity /= growth;
    items.reserve(capacity);
  }
  items.resize(size);
  return std::span(items).last(count);
}

}  // namespace sktune::io
