#include "server/engine/devices.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <map>
#include <sstream>

namespace sktune {
namespace {

std::vector<std::string> choices_of(const std::string& device) {
  std::vector<std::string> choices;
  if (device == "auto") {
    for (const DeviceInfo& info : list_devices().devices) {
      if (info.is_gpu) choices.push_back(std::to_string(info.index));
    }
    return choices;
  }
  std::istringstream words(device);
  for (std::string word; std::getline(words, word, ',');) {
    if (std::ranges::count(choices, word) == 0) choices.push_back(word);
  }
  return choices;
}

void add_device(Devices& devices, EngineOptions options, const std::string& choice) {
  options.device = choice;
  if (devices.empty()) {
    devices.emplace_back(options);
  } else {
    devices.emplace_back(choice, devices.front());
  }
}

}  // namespace

Devices open_devices(const EngineOptions& options) {
  Devices devices;
  for (const std::string& choice : choices_of(options.device)) {
    try {
      add_device(devices, options, choice);
    } catch (const Error& error) {
      if (options.device != "auto" || error.reason() != "DEVICE_FAULT") throw;
      spdlog::error("GPU {} is left unused: {}", choice, error.what());
    }
  }
  if (devices.empty()) add_device(devices, options, "cpu");
  if (devices.front().hardware.gpu) return devices;

  const std::string advice = options.device == "auto" ? list_devices().advice : "";
  if (options.requires_gpu) {
    throw Error(Code::failed_precondition, "NO_GPU",
                "a GPU is required, and none can be used. " +
                    (advice.empty() ? "Install its OpenCL driver, so that `sktune devices` lists "
                                      "it, or leave out --require-gpu"
                                    : advice));
  }
  if (!advice.empty()) spdlog::warn("{}", advice);
  return devices;
}

int memory_of(const Services& services) {
  return services.hardware.gpu ? services.hardware.gpu->info().index : host_memory;
}

Services& choose_device(Devices& devices, HandleTable& handles, std::string_view owner,
                        bool iterates, std::int64_t columns) {
  if (devices.size() == 1) return devices.front();
  std::map<int, std::int64_t> loads;
  std::optional<int> partner;
  handles.for_each([&](const HandleTable::Entry& entry) {
    ++loads[entry.device];
    if (iterates && entry.iterates && entry.owner == owner &&
        entry.handle->summary().columns == columns) {
      partner = entry.device;
    }
  });
  if (partner) return *std::ranges::find(devices, *partner, memory_of);
  // Uploads that arrive together see equal loads, so ties go round.
  static std::atomic<std::size_t> turns = 0;
  const auto favourite = &devices[turns++ % devices.size()];
  return *std::ranges::min_element(devices, {}, [&](const Services& services) {
    return std::pair(loads[memory_of(services)], &services != favourite);
  });
}

}  // namespace sktune
