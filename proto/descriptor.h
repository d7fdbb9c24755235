// Ownership of file descriptors and of the memory mapped from them.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <system_error>
#include <utility>

#include "sktune/error.h"

namespace sktune::wire {

/// The error for a system call that has just failed.
inline Error system_failure(const char* what) {
  const std::string cause = std::generic_category().message(errno);
  return {Code::resource_exhausted, "SYSTEM_ERROR", what + (": " + cause)};
}

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int number() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

/// A file's first bytes, shared with whoever else maps them.
class Mapping {
 public:
  Mapping(const Descriptor& file, std::size_t size) {
    void* start =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file.number(), 0);
    if (start == MAP_FAILED) throw system_failure("shared memory can't be mapped");
    bytes_ = {static_cast<std::byte*>(start), size};
  }
  ~Mapping() { munmap(bytes_.data(), bytes_.size()); }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

}  // namespace sktune::wire
