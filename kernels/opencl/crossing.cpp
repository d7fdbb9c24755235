#include "kernels/opencl/crossing.h"

#include "kernels/stopwatch.h"

namespace sktune {

Crossing measure_crossing(Device& device, std::span<std::byte> host, const DeviceBuffer& copy) {
  constexpr std::string_view source = "kernel void nothing(global Alarms* alarms) {}";
  const Kernel& nothing = device.kernel(source, "nothing", Precision::f32, "");
  Queue queue = device.take_queue();
  const auto time = [&](std::span<std::byte> bytes) {
    return median_seconds(5, [&] {
      queue.write(copy, 0, bytes);
      queue.launch(nothing, 1, 1, {});
      queue.read(copy, 0, bytes);
      static_cast<void>(queue.wait());
    });
  };
  const double least_round_trip = time(host.first(1));
  return {.launch_seconds = time({}),
          .handover_seconds = least_round_trip / 2,
          .row_seconds = std::max(time(host) - least_round_trip, 0.0) / 2};
}

}  // namespace sktune
