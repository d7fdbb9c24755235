// Ways through a profile. Nothing here runs a kernel.
#pragma once

#include <optional>
#include <vector>

#include "tuner/profile.h"

namespace sktune {

/// The index of a lane for each group.
using Path = std::vector<int>;

struct PathRules {
  /// Where the vectors live. Rows that run elsewhere are copied there and back.
  Location location = Location::host;
  std::optional<Side> only_side = std::nullopt;
  double reluctance = 1;  ///< Multiplies the cost of changing lanes.
};

/// The cheapest path that has at most `max_segments` segments, or nearly: the reluctance grows
/// until it fits. Empty if no lane is allowed.
Path cheapest_path(const Profile& profile, PathRules rules);

/// The cheapest path that starts on `first_side` and changes to the other side once. Empty if there
/// is none.
Path cheapest_single_handover(const Profile& profile, Location location, Side first_side);

/// `choice` picks which of a lane's settings the plan gets.
Plan plan_of(const Profile& profile, const Path& path, Choice Lane::* choice);

}  // namespace sktune
