// Arrays that a server on the same host reads and writes in place.
#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>

namespace sktune::client {

/// Page-aligned zeros that can be mapped into a server. Prefer `SharedArray`.
std::shared_ptr<void> allocate_shared(std::size_t count, std::size_t element_bytes);

/// Use it, or any part of it, as the b or the x of any handle: nothing is copied. With a server on
/// another host it is an ordinary array. Its first solve takes milliseconds, so keep and reuse it.
template <class Element>
  requires std::is_arithmetic_v<Element>
class SharedArray {
 public:
  explicit SharedArray(std::size_t size)
      : memory_(allocate_shared(size, sizeof(Element))), size_(size) {}
  SharedArray(SharedArray&&) noexcept = default;
  SharedArray& operator=(SharedArray&&) noexcept = default;
  ~SharedArray() = default;

  [[nodiscard]] std::size_t size() const { return memory_ ? size_ : 0; }
  [[nodiscard]] Element* data() const { return static_cast<Element*>(memory_.get()); }
  [[nodiscard]] Element* begin() const { return data(); }
  [[nodiscard]] Element* end() const { return data() + size(); }
  Element& operator[](std::size_t index) const { return data()[index]; }

 private:
  std::shared_ptr<void> memory_;
  std::size_t size_;
};

}  // namespace sktune::client
