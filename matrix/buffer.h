// A vector for bulk data: resizing leaves it unwritten, large ones sit on huge pages, and its bytes
// are on an account.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

#include "matrix/account.h"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes)
#endif

namespace sktune {

/// A block's `Charge` lies behind it, where it costs no alignment.
class BulkMemory {
 public:
  [[gnu::noinline, gnu::malloc]] static void* allocate(std::size_t bytes) {
    Charge charge(host_memory, bytes);
    void* memory = ::operator new(padded(bytes) + sizeof(Charge), alignment(bytes));
    if (bytes >= huge_page_bytes) madvise(memory, bytes, MADV_HUGEPAGE);
    ::new (end_of(memory, bytes)) Charge(std::move(charge));
    ASAN_POISON_MEMORY_REGION(static_cast<std::byte*>(memory) + bytes,
                              padded(bytes) - bytes + sizeof(Charge));
    return memory;
  }

  [[gnu::noinline]] static void free(void* memory, std::size_t bytes) {
    ASAN_UNPOISON_MEMORY_REGION(end_of(memory, bytes), sizeof(Charge));
    std::destroy_at(std::launder(static_cast<Charge*>(end_of(memory, bytes))));
    ::operator delete(memory, alignment(bytes));
  }

 private:
  static constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;
  static constexpr std::size_t line_bytes = 64;

  static std::size_t padded(std::size_t bytes) { return (bytes + line_bytes - 1) & -line_bytes; }
  static void* end_of(void* memory, std::size_t bytes) {
    return static_cast<std::byte*>(memory) + padded(bytes);
  }
  static std::align_val_t alignment(std::size_t bytes) {
    return std::align_val_t{bytes >= huge_page_bytes ? huge_page_bytes : line_bytes};
  }
};

template <class T>
struct BulkAllocator {
  using value_type = T;

  BulkAllocator() = default;
  template <class U>
  explicit BulkAllocator(const BulkAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) {
    return static_cast<T*>(BulkMemory::allocate(count * sizeof(T)));
  }
  void deallocate(T* memory, std::size_t count) { BulkMemory::free(memory, count * sizeof(T)); }

  /// Default- rather than value-initializes, so that the thread that fills a page touches it first.
  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }

  bool operator==(const BulkAllocator&) const = default;
};

template <class T>
using Buffer = std::vector<T, BulkAllocator<T>>;

}  // namespace sktune
