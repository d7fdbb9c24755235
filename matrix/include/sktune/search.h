// What a breadth-first search reports: plain data for server and clients.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sktune {

/// Consecutive frontiers that one variant expanded.
struct FrontierRun {
  std::string variant;
  std::int64_t frontiers = 0;
};

/// Of a call's last source.
struct SearchReport {
  std::vector<std::int32_t> frontier_sizes;  ///< The vertices at each depth.
  std::vector<FrontierRun> variants;         ///< In order, and covering every frontier.
  std::int64_t largest_degree = 0;
};

}  // namespace sktune
