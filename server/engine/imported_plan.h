// What a record from elsewhere must pass before it is stored.
#pragma once

#include "tuner/records.h"

namespace sktune {

/// Throws BAD_PLAN. Whether the plan suits its matrix is checked when it is about to run.
void check_imported(const TuningRecord& record);

}  // namespace sktune
