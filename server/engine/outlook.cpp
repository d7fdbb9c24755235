#include "server/engine/outlook.h"

#include <algorithm>

namespace sktune {

Outlook::Outlook(const Operation& operation, ResidentWay way, const StoredPlan& stored,
                 PlanSource stored_source)
    : way_(std::move(way)) {
  estimate(operation, stored.key().machine.threads);
  try {
    if (read(stored, std::ssize(operation.levels()))) status.source = stored_source;
  } catch (const Error& error) {
    stored.log_unused(error);
  }
  status.id = stored.id_of(to_text(plan_));
}

// Round figures for a server's cores and a data-centre GPU, good to a factor of about three.
void Outlook::estimate(const Operation& operation, int threads) {
  const auto level_count = static_cast<Index>(operation.levels().size());
  const double entries = operation.size().entries;
  const double serial_seconds = 0.7e-9 * entries;
  const double speedup = 1 + (0.5 * (threads - 1));
  host_seconds = std::min(serial_seconds, (0.3e-6 * level_count) + (serial_seconds / speedup));
  if (!way_.likeliest || level_count == 0) return;
  plan_ = {{{0, level_count}, *way_.likeliest}};
  device_seconds = 5e-6 + (0.2e-6 * level_count) + (0.01e-9 * entries);
}

// A plan that hands over to the CPU would stall the queue, so the fastest that doesn't is taken.
bool Outlook::read(const StoredPlan& stored, std::int64_t level_count) {
  const auto on_host = stored.find(Detail::summary);
  if (!on_host) return false;
  const std::vector<RaceResult> race =
      stored.find(Detail::summary, Location::device).value_or(TuningRecord()).race;
  if (const auto best = std::ranges::find(race, "gpu", &RaceResult::devices); best != race.end()) {
    plan_ = parse_plan(best->plan, level_count);
    device_seconds = best->seconds;
  }
  host_seconds = on_host->plan_seconds;
  return true;
}

const Layout& Outlook::layout() const {
  const std::scoped_lock lock(mutex_);
  if (!layout_) layout_.emplace(way_, plan_);
  return *layout_;
}

}  // namespace sktune
