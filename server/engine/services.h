// What an engine's handles share.
#pragma once

#include <optional>

#include "db/database.h"
#include "kernels/cpu/quota.h"
#include "kernels/hardware.h"
#include "server/engine/background.h"
#include "server/engine/engine.h"
#include "server/engine/live_slots.h"
#include "server/engine/pacer.h"
#include "server/engine/pattern_cache.h"
#include "server/engine/statistics.h"

namespace sktune {

inline Machine machine_of(const Hardware& hardware) {
  const DeviceInfo gpu = hardware.gpu ? hardware.gpu->info() : DeviceInfo();
  return {cpu_model(), hardware.team.size(), gpu.name, gpu.driver};
}

/// All but the part and the levels, which take analysis.
inline MatrixSummary summary_of(const Pattern& pattern, std::string fingerprint,
                                std::string operation, Precision precision) {
  return {.fingerprint = std::move(fingerprint),
          .operation = std::move(operation),
          .precision = precision,
          .rows = pattern.rows,
          .columns = pattern.columns,
          .entries = pattern.entries(),
          .levels = {}};
}

/// What all of them share, whichever device they are on.
struct Commons {
  explicit Commons(const EngineOptions& options)
      : database(options.database, Opening::later),
        host_memory_bytes(options.host_memory_bytes > 0 ? options.host_memory_bytes
                                                        : memory_quota() / 2) {
    if (options.background_tuning) background.emplace();
  }

  void stop_tuning() {
    pacer.stop();
    background.reset();
  }

  Database database;
  std::int64_t host_memory_bytes;
  Account* account = nullptr;  ///< For work that is no one client's.
  Counts counts;
  Pacer pacer;
  LiveSlots live_slots;
  std::optional<BackgroundTuner> background;
};

/// What those on one device share.
struct Services {
  /// `options.device` names one device at most.
  explicit Services(const EngineOptions& options)
      : commons(std::make_shared<Commons>(options)), hardware(options.device, options.threads) {}
  /// A further device.
  Services(const std::string& device, const Services& first)
      : commons(first.commons), hardware(device, first.hardware) {}
  ~Services() { commons->stop_tuning(); }
  Services(const Services&) = delete;
  Services& operator=(const Services&) = delete;

  /// For one right-hand side, in host memory.
  [[nodiscard]] PlanKey key_of(const MatrixSummary& matrix, std::string options,
                               int kernel_version) const {
    return {.fingerprint = matrix.fingerprint,
            .operation = matrix.operation,
            .options = std::move(options),
            .precision = std::string(name_of(matrix.precision)),
            .location = std::string(name_of(Location::host)),
            .machine = machine,
            .kernel_version = kernel_version};
  }

  std::shared_ptr<Commons> commons;
  Hardware hardware;
  Machine machine = machine_of(hardware);
  PatternCache patterns;
  Database& database = commons->database;
  Pacer& pacer = commons->pacer;
  std::optional<BackgroundTuner>& background = commons->background;
};

}  // namespace sktune
