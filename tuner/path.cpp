#include "tuner/path.h"

#include <algorithm>

namespace sktune {
namespace {

/// No change is cheaper than starting the team's threads on another program.
constexpr double least_change_seconds = 2e-6;

Side side_of(const Profile& profile, int lane) {
  return profile.lanes[lane].choice.side();
}

double step_seconds(const Profile& profile, Location location, int lane, std::size_t group) {
  const int copies = side_of(profile, lane) == side_of(location) ? 0 : 2;
  return profile.lanes[lane].seconds[group] +
         (copies * profile.crossing.row_seconds * profile.groups[group].size.rows);
}

double change_seconds(const Crossing& crossing, Side from, Side to) {
  if (from == Side::cpu && to == Side::cpu) return least_change_seconds;
  // A launch that is queued behind another costs about half of one that is waited for.
  return std::max(from == to ? crossing.launch_seconds / 2 : crossing.handover_seconds,
                  least_change_seconds);
}

Path shortest_path(const Profile& profile, const PathRules& rules) {
  std::vector<int> lanes;
  for (int lane = 0; lane < std::ssize(profile.lanes); ++lane) {
    if (!rules.only_side || side_of(profile, lane) == *rules.only_side) lanes.push_back(lane);
  }
  if (lanes.empty()) return {};

  const auto edge_seconds = [&](int lane) {
    const bool is_home = side_of(profile, lane) == side_of(rules.location);
    return is_home ? 0 : profile.crossing.handover_seconds;
  };
  const std::size_t width = profile.lanes.size();
  std::vector<double> totals(width, never);
  for (const int lane : lanes) totals[lane] = edge_seconds(lane);
  std::vector<int> came_from(profile.groups.size() * width);
  for (std::size_t group = 0; group < profile.groups.size(); ++group) {
    const std::vector<double> before = totals;
    for (const int lane : lanes) {
      int& source = came_from[(group * width) + lane] = lane;
      for (const int other : lanes) {
        const double changed =
            before[other] +
            (rules.reluctance *
             change_seconds(profile.crossing, side_of(profile, other), side_of(profile, lane)));
        if (changed < totals[lane]) {
          totals[lane] = changed;
          source = other;
        }
      }
      totals[lane] += step_seconds(profile, rules.location, lane, group);
    }
  }

  int lane =
      std::ranges::min(lanes, {}, [&](int each) { return totals[each] + edge_seconds(each); });
  Path path(profile.groups.size());
  for (std::size_t group = path.size(); group-- > 0;) {
    path[group] = lane;
    lane = came_from[(group * width) + lane];
  }
  return path;
}

}  // namespace

Path cheapest_path(const Profile& profile, PathRules rules) {
  for (;; rules.reluctance *= 2) {
    Path path = shortest_path(profile, rules);
    Path segments = path;
    segments.erase(std::ranges::unique(segments).begin(), segments.end());
    if (segments.size() <= max_segments) return path;
  }
}

Path cheapest_single_handover(const Profile& profile, Location location, Side first_side) {
  const std::size_t groups = profile.groups.size();
  Path best;
  double best_seconds = never;
  for (int first = 0; first < std::ssize(profile.lanes); ++first) {
    for (int second = 0; second < std::ssize(profile.lanes); ++second) {
      if (side_of(profile, first) != first_side || side_of(profile, second) == first_side) continue;
      double seconds = 0;
      for (std::size_t group = 0; group < groups; ++group) {
        seconds += step_seconds(profile, location, second, group);
      }
      std::size_t best_cut = 0;
      for (std::size_t cut = 1; cut < groups; ++cut) {
        seconds += step_seconds(profile, location, first, cut - 1) -
                   step_seconds(profile, location, second, cut - 1);
        if (seconds >= best_seconds) continue;
        best_seconds = seconds;
        best_cut = cut;
      }
      if (best_cut == 0) continue;
      best.assign(best_cut, first);
      best.resize(groups, second);
    }
  }
  return best;
}

Plan plan_of(const Profile& profile, const Path& path, Choice Lane::* choice) {
  Plan plan;
  for (std::size_t group = 0; group < path.size(); ++group) {
    const LevelRange levels = profile.groups[group].levels;
    if (group == 0 || path[group] != path[group - 1]) {
      plan.push_back({levels, profile.lanes[path[group]].*choice});
    }
    plan.back().levels.end = levels.end;
  }
  return plan;
}

}  // namespace sktune
