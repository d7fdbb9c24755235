// Several plans that a handle runs, tunes and reports as one.
#pragma once

#include <span>
#include <vector>

#include "server/engine/plan_run.h"

namespace sktune {

/// The source is the worst of theirs.
PlanStatus combine(std::span<const PlanStatus> plans);
PlanStatus conclude_all(std::span<const PlanRun> runs);

void tune_all(const std::vector<PlanSlot*>& all, const TuneRequest& request,
              const ProgressCallback& progress);
/// The key and the record are those of the first with the worst source.
PlanReport report_all(const std::vector<PlanSlot*>& all, PlanChooser& plans);

}  // namespace sktune
