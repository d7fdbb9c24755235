#include "kernels/triangular/gpu/device_layout.h"

#include <algorithm>

namespace sktune::triangular {
namespace {

class DeviceStage : public Stage {
 public:
  DeviceStage(const DeviceLayout& layout, DeviceBuffer values)
      : layout_(&layout), values_(std::move(values)) {}

  [[nodiscard]] bool run(const Operands& operands) const override {
    if (operands.trace != nullptr) return trace(operands);
    layout_->enqueue(values_, operands, {});
    return true;
  }

 private:
  [[nodiscard]] bool trace(const Operands& operands) const {
    const Context& context = layout_->context();
    std::vector<std::uint32_t> times(1 + context.trace_groups(), 0);
    const DeviceBuffer stamps = context.hardware->gpu->upload(std::as_bytes(std::span(times)));
    layout_->enqueue(values_, operands, stamps);
    operands.queue->read(stamps, 0, std::as_writable_bytes(std::span(times)));
    const Alarms alarms = operands.queue->wait();

    operands.trace->clear();
    for (std::size_t group = 1; times[0] != 0 && group < times.size(); ++group) {
      // The clock wraps, and a work-group may end before the first has looked at it.
      operands.trace->push_back(std::max(static_cast<std::int32_t>(times[group] - times[0]), 0));
    }
    return !alarms.not_finite && !alarms.timed_out;
  }

  const DeviceLayout* layout_;
  DeviceBuffer values_;
};

}  // namespace

std::unique_ptr<Stage> DeviceLayout::bind(const ValueArray& values) const {
  const std::optional<ValueArray> packed = pack(sources_, values, context_.hardware->team);
  if (!packed) return nullptr;
  return std::make_unique<DeviceStage>(
      *this, std::visit([&](const auto& reals) { return upload(reals); }, *packed));
}

}  // namespace sktune::triangular
