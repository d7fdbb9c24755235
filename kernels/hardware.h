// The devices that kernels run on.
#pragma once

#include <memory>
#include <string>

#include "kernels/cpu/team.h"
#include "kernels/opencl/device.h"

namespace sktune {

struct Hardware {
  /// `device` is "auto" (a real GPU or none), "cpu" or an index from `list_devices`. With 0
  /// `threads` the team has a member for each CPU that the process may use.
  Hardware(const std::string& device, int threads) : team(threads), gpu(Device::open(device)) {}

  Team team;
  std::unique_ptr<Device> gpu;  ///< Null without one.
};

}  // namespace sktune
