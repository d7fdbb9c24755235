// What all of an engine's handles share.
#pragma once

#include <optional>

#include "db/database.h"
#include "kernels/hardware.h"
#include "server/engine/background.h"
#include "server/engine/engine.h"
#include "server/engine/pacer.h"
#include "server/engine/pattern_cache.h"

namespace sktune {

inline Machine machine_of(const Hardware& hardware) {
  const DeviceInfo gpu = hardware.gpu ? hardware.gpu->info() : DeviceInfo();
  return {cpu_model(), hardware.team.size(), gpu.name, gpu.driver};
}

struct Services {
  explicit Services(const EngineOptions& options)
      : database(options.database),
        hardware(options.device, options.threads),
        machine(machine_of(hardware)) {
    if (options.background_tuning) background.emplace();
  }
  ~Services() { pacer.stop(); }
  Services(const Services&) = delete;
  Services& operator=(const Services&) = delete;

  Database database;
  Hardware hardware;
  Machine machine;
  Pacer pacer;
  PatternCache patterns;
  std::optional<BackgroundTuner> background;
};

}  // namespace sktune
