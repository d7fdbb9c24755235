// Measures what it costs to move work and vectors to a device and back.
#pragma once

#include "kernels/opencl/device.h"
#include "kernels/operation.h"

namespace sktune {

/// Overwrites both buffers, which are of one size. `row_seconds` is the time to copy all of one.
Crossing measure_crossing(Device& device, std::span<std::byte> host, const DeviceBuffer& copy);

}  // namespace sktune
