// What an engine has done and holds, for monitoring.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "kernels/opencl/device.h"

namespace sktune {

/// Since the start. None is touched by an ordinary solve.
struct Counts {
  std::atomic<std::int64_t> plan_hits = 0;
  std::atomic<std::int64_t> plan_misses = 0;
  std::atomic<std::int64_t> plans_of_other_hardware = 0;
  std::atomic<std::int64_t> slow_plans = 0;
  std::atomic<std::int64_t> tunings = 0;
  std::atomic<std::int64_t> unfinished_tunings = 0;
  std::atomic<double> tuning_seconds = 0;
  std::atomic<std::int64_t> evictions = 0;
  std::atomic<std::int64_t> expiries = 0;
};

/// Of the host, or of one device.
struct MemoryStatistics {
  int memory = host_memory;
  std::int64_t used_bytes = 0;
  std::int64_t budget_bytes = 0;
  std::int64_t handles = 0;
  Faults faults = {};
};

struct EngineStatistics {
  const Counts& counts;
  std::int64_t database_errors = 0;
  double longest_measurement_seconds = 0;
  double longest_wait_seconds = 0;  ///< Of a solve, for tuning.
  std::vector<MemoryStatistics> memories = {};
};

}  // namespace sktune
