// The file that carries plans from one node to others: `sktune.v1.PlanFile` as JSON.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sktune/records.h"

namespace sktune::client {

std::string plans_to_json(std::span<const TuningRecord> records);

/// Throws BAD_PLAN_FILE for anything but a plan file of a version that this release reads.
std::vector<TuningRecord> plans_from_json(std::string_view json);

}  // namespace sktune::client
