// Whole plans, run against each other with their copies and hand-overs.
#pragma once

#include <vector>

#include "tuner/profile.h"

namespace sktune {

struct TimedPlan {
  Plan plan;
  double seconds = never;
};

struct Standings {
  Location location = Location::host;
  std::vector<TimedPlan> plans;  ///< Fastest first.
};

/// Races the best whole-matrix choices of `tried` and the best paths through the profile, with the
/// vectors on the host and, if there is a GPU, on it too. Where there are two sides and several
/// levels, the field always has an all-CPU, an all-GPU and a mixed plan. It has the `estimate` too,
/// so that a short search never makes things worse.
std::vector<Standings> race(Timer& timer, const Profile& profile,
                            const std::vector<TimedChoice>& tried, const Plan& estimate);

/// "cpu", "gpu" or "mixed".
std::string_view devices_of(const Plan& plan);

}  // namespace sktune
