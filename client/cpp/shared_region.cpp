#include "client/cpp/shared_region.h"

#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <map>
#include <mutex>

#include "sktune/shared_array.h"

namespace sktune::client {
namespace {

std::uint64_t next_number() {
  static std::atomic<std::uint64_t> count = 0;
  return ++count;
}

wire::Descriptor sealed_file(std::size_t size) {
  wire::Descriptor file(memfd_create("sktune", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!file || TEMP_FAILURE_RETRY(fallocate(file.number(), 0, 0, static_cast<off_t>(size))) != 0 ||
      fcntl(file.number(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    throw wire::system_failure("shared memory can't be allocated");
  }
  return file;
}

/// The regions of all living `SharedArray`s, by descending address.
struct Registry {
  std::mutex mutex;
  std::map<const std::byte*, std::shared_ptr<SharedRegion>, std::greater<>> regions;
};

Registry& registry() {
  static Registry& only = *new Registry;  // Arrays with static lifetime may outlive any other.
  return only;
}

}  // namespace

SharedRegion::SharedRegion(std::size_t size)
    : number(next_number()), file(sealed_file(size)), mapping(file, size) {}

std::shared_ptr<SharedRegion> find_shared_region(std::span<const std::byte> bytes) {
  const std::scoped_lock lock(registry().mutex);
  const auto below = registry().regions.lower_bound(bytes.data());
  if (below == registry().regions.end()) return nullptr;
  const std::span<const std::byte> region = below->second->mapping.bytes();
  const bool holds = std::less_equal()(bytes.data() + bytes.size(), region.data() + region.size());
  return holds ? below->second : nullptr;
}

std::shared_ptr<void> allocate_shared(std::size_t count, std::size_t element_bytes) {
  // A memfd is not refused for being absurd: it is filled until the kernel kills something.
  const auto memory_bytes =
      static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  if (count > memory_bytes / element_bytes) {
    throw Error(Code::resource_exhausted, "TOO_LARGE",
                "the array is larger than this machine's memory");
  }
  auto region = std::make_shared<SharedRegion>(std::max<std::size_t>(count * element_bytes, 1));
  std::shared_ptr<void> memory(region->mapping.bytes().data(), [](void* start) {
    const std::scoped_lock lock(registry().mutex);
    registry().regions.erase(static_cast<std::byte*>(start));
  });
  const std::scoped_lock lock(registry().mutex);
  registry().regions.emplace(static_cast<std::byte*>(memory.get()), std::move(region));
  return memory;
}

}  // namespace sktune::client
