// Memory that a server on this host can map.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "proto/descriptor.h"

namespace sktune::client {

struct SharedRegion {
  explicit SharedRegion(std::size_t size);

  const std::uint64_t number;  ///< Never reused in this process.
  const wire::Descriptor file;
  const wire::Mapping mapping;
};

/// The region of the `SharedArray` that holds all of those bytes, if there is one.
std::shared_ptr<SharedRegion> find_shared_region(std::span<const std::byte> bytes);

}  // namespace sktune::client
