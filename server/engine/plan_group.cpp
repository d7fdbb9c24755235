#include "server/engine/plan_group.h"

#include <fmt/format.h>

#include <algorithm>

#include "matrix/fingerprint.h"

namespace sktune {

PlanStatus combine(std::span<const PlanStatus> plans) {
  if (plans.size() == 1) return plans.front();
  std::string ids;
  for (const PlanStatus& plan : plans) ids += plan.id;
  return {abbreviated(sha256(ids)), std::ranges::min(plans, {}, &PlanStatus::source).source};
}

PlanStatus conclude_all(std::span<const PlanRun> runs) {
  std::vector<PlanStatus> plans(runs.size());
  std::ranges::transform(runs, plans.begin(), &PlanRun::conclude);
  return combine(plans);
}

void tune_all(const std::vector<PlanSlot*>& all, const TuneRequest& request,
              const ProgressCallback& progress) {
  for (double done = 0; PlanSlot * slot : all) {
    slot->tune(request.effort, request.force, [&](const Progress& own) {
      if (progress) progress({own.phase, (done + own.fraction) / static_cast<double>(all.size())});
    });
    ++done;
  }
}

PlanReport report_all(const std::vector<PlanSlot*>& all, PlanChooser& plans) {
  std::optional<PlanReport> worst;
  std::vector<PlanStatus> statuses;
  std::vector<std::string> texts;
  for (PlanSlot* slot : all) {
    PlanReport report = slot->report(*plans.to_report(*slot));
    statuses.push_back(report.status);
    texts.push_back(report.plan);
    if (!worst || report.status.source < worst->status.source) worst = std::move(report);
  }
  worst->status = combine(statuses);
  worst->plan = fmt::to_string(fmt::join(texts, "\n"));
  return *std::move(worst);
}

}  // namespace sktune
