// A vector for bulk data: resizing leaves it unwritten, and large ones sit on huge pages.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace sktune {

template <class T>
struct BulkAllocator {
  using value_type = T;

  BulkAllocator() = default;
  template <class U>
  explicit BulkAllocator(const BulkAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) {
    void* memory = ::operator new(count * sizeof(T), alignment(count));
    if (is_large(count)) madvise(memory, count * sizeof(T), MADV_HUGEPAGE);
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, std::size_t count) { ::operator delete(memory, alignment(count)); }

  /// Default- rather than value-initializes, so that the thread that fills a page touches it first.
  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }

  bool operator==(const BulkAllocator&) const = default;

 private:
  static constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;
  static bool is_large(std::size_t count) { return count * sizeof(T) >= huge_page_bytes; }
  static std::align_val_t alignment(std::size_t count) {
    return std::align_val_t{is_large(count) ? huge_page_bytes : 64};
  }
};

template <class T>
using Buffer = std::vector<T, BulkAllocator<T>>;

}  // namespace sktune
