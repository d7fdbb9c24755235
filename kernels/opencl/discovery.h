// The OpenCL devices of this machine.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sktune {

struct DeviceInfo {
  int index = 0;  ///< What `--device` takes.
  std::string name;
  std::string platform;
  std::string driver;
  bool is_gpu = false;
  bool has_f64 = false;
  int compute_units = 0;
  std::int64_t memory_bytes = 0;
};

struct DeviceList {
  std::vector<DeviceInfo> devices;
  /// What to do about a card that is present but that OpenCL doesn't show; otherwise empty.
  std::string advice;
};

DeviceList list_devices();

}  // namespace sktune
