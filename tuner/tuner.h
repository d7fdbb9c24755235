// Tuning, from start to end: search each device, profile every level, race whole plans.
#pragma once

#include <span>
#include <vector>

#include "kernels/operation.h"
#include "tuner/effort.h"
#include "tuner/records.h"

namespace sktune {

/// A record for vectors on the host and then, if a GPU variant works, one for vectors on the GPU.
/// Their keys are `key` with those locations. The plans are timed on `key.rhs_class` columns.
std::vector<TuningRecord> tune(const Operation& operation, const PlanKey& key, Effort effort,
                               Pace& pace, const ProgressCallback& progress = {});

LevelSummary summarize(std::span<const LevelSize> levels);

}  // namespace sktune
