// Owning CUDA's objects and memory.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>

#include "matrix/buffer.h"

namespace sktune::bench::cuda {

template <class Status>
void check(Status status) {
  if (status != 0) throw std::runtime_error("CUDA failed with status " + std::to_string(status));
}

inline bool has_device() {
  int devices = 0;
  return cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0;
}

/// Calls `create(&object, arguments...)` now and `destroy(object)` in the end.
template <class Object, class Create, class Destroy, class... Arguments>
std::shared_ptr<std::remove_pointer_t<Object>> make(Create create, Destroy destroy,
                                                    Arguments... arguments) {
  Object object = nullptr;
  check(create(&object, arguments...));
  return {object, destroy};
}

inline std::shared_ptr<void> allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, std::max<std::size_t>(bytes, 1)));
  return {memory, cudaFree};
}

template <class Item>
std::shared_ptr<void> upload(const Buffer<Item>& items) {
  auto copy = allocate(std::span(items).size_bytes());
  check(cudaMemcpy(copy.get(), items.data(), std::span(items).size_bytes(), cudaMemcpyDefault));
  return copy;
}

}  // namespace sktune::bench::cuda
