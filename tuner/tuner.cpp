#include "tuner/tuner.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "sktune/error.h"
#include "tuner/path.h"
#include "tuner/race.h"

namespace sktune {
namespace {

constexpr std::array<std::string_view, 3> effort_names{"quick", "normal", "patient"};

std::vector<TimedChoice> search_both_sides(Timer& timer, LevelRange levels) {
  std::vector<TimedChoice> tried = search(timer, Side::gpu, levels);
  std::ranges::move(search(timer, Side::cpu, levels), std::back_inserter(tried));
  return tried;
}

/// A side's time for a level is that of the variant which that side's own best path uses there.
void add_profile(TuningRecord& record, const Profile& profile, const Plan& plan) {
  const Path on_cpu = cheapest_path(profile, {Location::host, Side::cpu});
  const Path on_gpu = cheapest_path(profile, {Location::device, Side::gpu});
  auto segment = plan.begin();
  for (std::size_t group = 0; group < profile.groups.size(); ++group) {
    const auto& [levels, size] = profile.groups[group];
    while (!segment->levels.contains(levels.first)) ++segment;
    const double cpu_seconds = profile.lanes[on_cpu.at(group)].seconds[group];
    const double gpu_seconds = on_gpu.empty() ? never : profile.lanes[on_gpu[group]].seconds[group];
    record.profile.push_back(
        {.first_level = levels.first,
         .level_count = levels.size(),
         .rows = size.rows,
         .entries = size.entries,
         .cpu_seconds = cpu_seconds,
         .gpu_seconds = on_gpu.empty() ? std::nullopt : std::optional(gpu_seconds),
         .oracle_device = std::string(name_of(gpu_seconds < cpu_seconds ? Side::gpu : Side::cpu)),
         .plan_device = std::string(name_of(segment->choice.side()))});
    record.cpu_seconds += cpu_seconds;
    if (!on_gpu.empty()) record.gpu_seconds = record.gpu_seconds.value_or(0) + gpu_seconds;
    record.oracle_seconds += std::min(cpu_seconds, gpu_seconds);
  }
}

}  // namespace

LevelSummary summarize(std::span<const LevelSize> levels) {
  if (levels.empty()) return {};
  const auto [least, greatest] = std::ranges::minmax(levels, {}, &LevelSize::rows);
  double rows = 0;
  for (const LevelSize& level : levels) rows += level.rows;
  return {std::ssize(levels), least.rows, rows / static_cast<double>(levels.size()), greatest.rows};
}

std::vector<TuningRecord> tune(const Operation& operation, const PlanKey& key, Effort effort,
                               Pace& pace, const ProgressCallback& progress) {
  const std::span levels = operation.levels();
  TuningRecord blank;
  blank.key = key;
  blank.key.location = name_of(Location::host);
  const auto [rows, entries] = operation.size();
  blank.rows = rows;
  blank.entries = entries;
  blank.levels = summarize(levels);
  blank.effort = effort_names.at(static_cast<int>(effort));
  blank.tuned_at_unix_seconds =
      std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
  if (levels.empty()) return {blank};

  Timer timer(operation, key.rhs_class, effort, pace, progress);
  const auto tried = search_both_sides(timer, {0, static_cast<Index>(levels.size())});
  timer.begin_phase("profile");
  const Profile profile = measure_profile(timer, levels, tried);
  timer.begin_phase("race");
  const std::vector<Standings> races =
      race(timer, profile, tried, operation.estimate(key.rhs_class));
  if (races.empty())
    throw Error(Code::internal, "TUNING_FAILED", "no variant gave the right answer");

  std::vector<TuningRecord> records;
  for (const auto& [location, plans] : races) {
    TuningRecord& record = records.emplace_back(blank);
    record.key.location = name_of(location);
    record.payload = to_text(plans.front().plan);
    record.plan_seconds = plans.front().seconds;
    record.tuning_seconds = timer.spent_seconds();
    for (const auto& [plan, seconds] : plans) {
      record.race.push_back({std::string(devices_of(plan)), to_text(plan), seconds});
    }
    add_profile(record, profile, plans.front().plan);
  }
  if (progress) progress({"race", 1});
  return records;
}

}  // namespace sktune
