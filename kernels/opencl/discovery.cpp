#include "kernels/opencl/discovery.h"

#include <algorithm>
#include <filesystem>
#include <mutex>

#include "kernels/opencl/bindings.h"

namespace sktune {
namespace {

DeviceInfo describe(const cl::Platform& platform, const cl::Device& device, int index) {
  return {.index = index,
          .name = device.getInfo<CL_DEVICE_NAME>(),
          .platform = platform.getInfo<CL_PLATFORM_NAME>(),
          .driver = device.getInfo<CL_DRIVER_VERSION>(),
          .is_gpu = device.getInfo<CL_DEVICE_TYPE>() == CL_DEVICE_TYPE_GPU,
          .has_f64 = device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() != 0,
          .compute_units = static_cast<int>(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()),
          .memory_bytes = static_cast<std::int64_t>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>())};
}

}  // namespace

std::vector<FoundDevice> find_devices() {
  // Drivers start themselves up in the first call, and not all do so safely from two threads.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);

  cl_uint platform_count = 0;
  if (clGetPlatformIDs(0, nullptr, &platform_count) != CL_SUCCESS) return {};
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);

  std::vector<FoundDevice> found;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    try {
      platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    } catch (const cl::Error&) {
      continue;  // A driver whose card is absent must not hide the others.
    }
    for (const cl::Device& device : devices) {
      found.push_back({device, describe(platform, device, static_cast<int>(found.size()))});
    }
  }
  return found;
}

DeviceList list_devices() {
  DeviceList list;
  for (const FoundDevice& found : find_devices()) list.devices.push_back(found.info);

  const bool shows_nvidia = std::ranges::any_of(
      list.devices, [](const DeviceInfo& info) { return info.platform.starts_with("NVIDIA"); });
  if (!shows_nvidia && std::filesystem::exists("/dev/nvidiactl")) {
    list.advice =
        "This machine has an NVIDIA card, but its OpenCL driver is not registered. Write the line "
        "libnvidia-opencl.so.1 into /etc/OpenCL/vendors/nvidia.icd, or into nvidia.icd in a folder "
        "of your own that OCL_ICD_VENDORS names.";
  }
  return list;
}

}  // namespace sktune
