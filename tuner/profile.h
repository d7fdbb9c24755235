// What each level adds to a warm run, for each variant that is worth a place in a plan.
#pragma once

#include <span>
#include <vector>

#include "tuner/search.h"

namespace sktune {

/// Beyond this many levels, neighbours are timed together.
inline constexpr Index max_profile_groups = 1 << 16;

struct Group {
  LevelRange levels;
  LevelSize size;
};

/// One way to run levels.
struct Lane {
  Choice choice;                ///< What was traced: it finishes levels in order.
  Choice fastest;               ///< The same variant's best settings for the whole matrix.
  std::vector<double> seconds;  ///< For each group.
};

struct Profile {
  std::vector<Group> groups;
  std::vector<Lane> lanes;
  Crossing crossing;
};

/// `tried` holds the results of searching both sides. The clock is read inside the kernels, and the
/// times are scaled to add up to a run without it, less the launch. On a device that has no clock
/// all levels form one group.
Profile measure_profile(Timer& timer, std::span<const LevelSize> levels,
                        const std::vector<TimedChoice>& tried);

}  // namespace sktune
