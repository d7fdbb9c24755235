// The devices that kernels run on.
#pragma once

#include <memory>
#include <string>

#include "kernels/cpu/team.h"
#include "kernels/opencl/device.h"

namespace sktune {

class Hardware {
  std::shared_ptr<Team> shared_team_;

 public:
  /// `device` is "auto" (a real GPU or none), "cpu" or an index from `list_devices`. With 0
  /// `threads` the team has a member for each CPU that the process may use.
  Hardware(const std::string& device, int threads)
      : shared_team_(std::make_shared<Team>(threads)),
        team(*shared_team_),
        gpu(Device::open(device)) {}
  /// Another device, beside the same team.
  Hardware(const std::string& device, const Hardware& beside)
      : shared_team_(beside.shared_team_), team(*shared_team_), gpu(Device::open(device)) {}

  Team& team;
  std::unique_ptr<Device> gpu;  ///< Null without one.
};

}  // namespace sktune
