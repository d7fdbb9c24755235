#include "tuner/profile.h"

#include <algorithm>
#include <numeric>

#include "kernels/stopwatch.h"

namespace sktune {
namespace {

/// A variant that is slower than this, beside its side's best, rarely wins any run of levels.
constexpr double greatest_lag = 4;

std::vector<Group> group_levels(std::span<const LevelSize> levels, Index group_size) {
  std::vector<Group> groups;
  for (Index level = 0; level < std::ssize(levels); ++level) {
    if (level % group_size == 0) groups.push_back({{level, level}, {}});
    Group& group = groups.back();
    ++group.levels.end;
    group.size.rows += levels[level].rows;
    group.size.entries += levels[level].entries;
  }
  return groups;
}

/// Each group's share of the whole. A group has ended once it and all before it have.
std::vector<double> shares_of(std::vector<std::vector<double>> traces) {
  for (std::vector<double>& ends : traces) {
    std::inclusive_scan(ends.begin(), ends.end(), ends.begin(), std::ranges::max);
  }
  // The medians of the ends still rise, and unlike those of the differences they keep the total.
  std::vector<double> shares(traces.front().size());
  for (std::size_t group = 0; group < shares.size(); ++group) {
    std::vector<double> ends(traces.size());
    std::ranges::transform(traces, ends.begin(), [&](const auto& trace) { return trace[group]; });
    shares[group] = median(std::move(ends));
  }
  const double total = shares.back();
  if (total == 0) return {};
  std::adjacent_difference(shares.begin(), shares.end(), shares.begin());
  for (double& share : shares) share /= total;
  return shares;
}

/// On a busy device a launch alone can seem to take longer than a whole run, but no level is free.
double less_launch(double seconds, double launch_seconds) {
  return std::max(seconds - launch_seconds, 0.01 * seconds);
}

double untraced_seconds(Timer& timer, const Segment& whole, const std::vector<TimedChoice>& tried) {
  const auto known = std::ranges::find(tried, whole.choice, &TimedChoice::choice);
  if (known != tried.end()) return known->seconds;
  const Location home = home_of(whole.choice.side());
  const auto trial = timer.prepare({whole}, home);
  return trial ? timer.seconds(*trial, home) : never;
}

}  // namespace

Profile measure_profile(Timer& timer, std::span<const LevelSize> levels,
                        const std::vector<TimedChoice>& tried) {
  const auto level_count = static_cast<Index>(levels.size());
  const Index group_size = ((level_count - 1) / max_profile_groups) + 1;
  Profile traced{group_levels(levels, group_size), {}, {}};
  Profile whole{group_levels(levels, level_count), {}, {}};
  bool sides_have_clocks = true;

  for (const Side side : {Side::cpu, Side::gpu}) {
    double side_seconds = never;
    bool has_clock = false;
    for (const auto& [fastest, seconds] : best_of_each_variant(tried)) {
      if (fastest.side() != side) continue;
      if (side == Side::gpu && side_seconds == never) whole.crossing = timer.crossing();
      side_seconds = std::min(side_seconds, seconds);
      const bool is_late = timer.spent_seconds() > timer.budget_seconds();
      if (has_clock && (is_late || seconds > greatest_lag * side_seconds)) break;

      const double launch = side == Side::gpu ? whole.crossing.launch_seconds : 0;
      whole.lanes.push_back({fastest, fastest, {less_launch(seconds, launch)}});
      const Choice choice = timer.problem().in_level_order(fastest);
      const auto trial = timer.prepare_trace(choice, group_size);
      auto traces = trial ? timer.traces(*trial) : std::vector<std::vector<double>>();
      if (traces.empty()) continue;
      std::vector<double> times = shares_of(std::move(traces));
      const double total = untraced_seconds(timer, {{0, level_count}, choice}, tried);
      if (times.empty() || total == never) continue;
      for (double& time : times) time *= less_launch(total, launch);
      traced.lanes.push_back({choice, fastest, std::move(times)});
      has_clock = true;
    }
    sides_have_clocks &= has_clock || side_seconds == never;
  }
  traced.crossing = whole.crossing;
  return sides_have_clocks ? traced : whole;
}

}  // namespace sktune
