// What tuning leaves behind: plain data that the server stores and that clients can read.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace sktune {

/// The hardware that a time is true of.
struct Machine {
  std::string cpu;
  int threads = 1;
  std::string gpu;  ///< Empty without one.
  std::string driver;

  bool operator==(const Machine&) const = default;
};

/// A stored plan is used only where all of this matches.
struct PlanKey {
  std::string fingerprint;
  std::string operation;  ///< "triangular"
  std::string options;    ///< The operation's own words: "lower", "upper transposed".
  std::string precision;  ///< "f32" or "f64"
  int rhs_class = 1;      ///< 1 for one right-hand side, 8 for 2 to 15, 64 for more.
  std::string location;   ///< Where the vectors live: "host" or "device".
  Machine machine;
  int kernel_version = 0;

  bool operator==(const PlanKey&) const = default;
};

struct LevelSummary {
  std::int64_t count = 0;
  std::int64_t least_rows = 0;
  double mean_rows = 0;
  std::int64_t greatest_rows = 0;

  bool operator==(const LevelSummary&) const = default;
};

/// One line of a profile.
struct LevelTime {
  std::int64_t first_level = 0;
  std::int64_t level_count = 1;  ///< More than 1 where neighbours were timed together.
  std::int64_t rows = 0;
  std::int64_t entries = 0;
  double cpu_seconds = 0;
  std::optional<double> gpu_seconds;
  std::string oracle_device;  ///< "cpu" or "gpu"
  std::string plan_device;

  bool operator==(const LevelTime&) const = default;
};

/// A whole plan that ran in the final race, copies and hand-overs included.
struct RaceResult {
  std::string devices;  ///< "cpu", "gpu" or "mixed"
  std::string plan;     ///< For people to read: one segment a line.
  double seconds = 0;

  bool operator==(const RaceResult&) const = default;
};

struct TuningRecord {
  PlanKey key;
  std::int64_t rows = 0;
  std::int64_t entries = 0;
  LevelSummary levels;
  std::string payload;      ///< The winning plan: bytes that only its operation reads.
  double plan_seconds = 0;  ///< Its time in the race.
  /// The sums of the profile's columns, and of each level's lesser time.
  double cpu_seconds = 0;
  std::optional<double> gpu_seconds;
  double oracle_seconds = 0;
  std::string effort;  ///< "quick", "normal" or "patient"
  double tuning_seconds = 0;
  std::int64_t tuned_at_unix_seconds = 0;
  std::vector<RaceResult> race;  ///< Fastest first; the first is the stored plan.
  std::vector<LevelTime> profile;

  bool operator==(const TuningRecord&) const = default;
};

}  // namespace sktune
