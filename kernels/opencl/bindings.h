// The Khronos C++ bindings, for this folder alone.
#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <vector>

#include "kernels/opencl/discovery.h"

namespace sktune {

struct FoundDevice {
  cl::Device device;
  DeviceInfo info;
};

/// Every device of every platform, in the order of their indices.
std::vector<FoundDevice> find_devices();

}  // namespace sktune
