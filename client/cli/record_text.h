// Matrices, keys and tuning records in words.
#pragma once

#include <string>
#include <vector>

#include "sktune/types.h"

namespace sktune::cli {

/// A part of a stored plan's key that is not what was looked for.
struct KeyDifference {
  std::string part;
  std::string stored;
  std::string wanted;
};

std::vector<KeyDifference> compare_keys(const PlanKey& stored, const PlanKey& wanted);
/// "precision f32, not f64; threads 8, not 16"
std::string describe(const std::vector<KeyDifference>& differences);

/// "lower triangle, 1,024 rows, 3,008 entries, 63 levels", or "5 x 7, 12 entries"
std::string describe(const client::MatrixSummary& matrix);
std::string describe(const Machine& machine);
/// "1", "2 to 15" or "16 or more"
std::string describe_rhs_class(int rhs_class);
/// "2027-01-31 14:05", in local time.
std::string describe_time(std::int64_t unix_seconds);
/// "all CPU", "all GPU" or "mixed"
std::string describe_devices(const RaceResult& result);

/// The race's fastest all-CPU, all-GPU and mixed plans, those that there were, fastest first.
std::vector<RaceResult> best_of_each_kind(const TuningRecord& record);

/// The whole of a record but its profile, on many lines.
std::string describe(const TuningRecord& record);

/// A line for each level, or for each run of levels that were timed together.
std::string profile_csv(const TuningRecord& record);

}  // namespace sktune::cli
