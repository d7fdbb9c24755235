// What the GPU variants share: packed values in the device's memory, and tracing.
#pragma once

#include "kernels/triangular/packing.h"

namespace sktune::triangular {

class DeviceLayout : public Layout {
 public:
  [[nodiscard]] std::unique_ptr<Stage> bind(const ValueArray& values) const final;

  /// Queues the work. `stamps` is empty or has a word for the start and one for each trace group.
  virtual void enqueue(const DeviceBuffer& values, const Operands& operands,
                       const DeviceBuffer& stamps) const = 0;

  [[nodiscard]] const Context& context() const { return context_; }

 protected:
  explicit DeviceLayout(Context context) : context_(std::move(context)) {}

  [[nodiscard]] Device& device() const { return *context_.hardware->gpu; }
  template <class Item>
  [[nodiscard]] DeviceBuffer upload(const Buffer<Item>& items) const {
    return device().upload(std::as_bytes(std::span(items)));
  }
  void keep_sources(Buffer<Source> sources) {
    sources_ = std::move(sources);
    relocate(sources_, context_);
  }

 private:
  Context context_;
  Buffer<Source> sources_;
};

/// The word of `stamps` that a level's end goes into.
inline std::uint32_t stamp_index(const Context& context, Index level) {
  return context.trace_group_size == 0 ? 0 : 1 + (level / context.trace_group_size);
}

}  // namespace sktune::triangular
