// A pass over a large array, shared among a few threads. One core reads only some 10 GB/s.
#pragma once

#include <algorithm>
#include <cstdint>
#include <future>
#include <thread>
#include <vector>

namespace sktune {

/// Whether `holds(first, end)` for each of some pieces of [0, count), which together take `work`
/// steps. The server's team is no help here: it may be solving, and would spin on afterwards.
template <class Holds>
bool holds_in_pieces(std::int64_t count, std::int64_t work, const Holds& holds) {
  constexpr std::int64_t work_for_a_thread = 400'000;
  static const std::int64_t most = std::clamp(std::thread::hardware_concurrency(), 1U, 6U);
  const std::int64_t pieces = std::clamp<std::int64_t>(work / work_for_a_thread, 1, most);
  std::vector<std::future<bool>> others;
  for (std::int64_t piece = 1; piece < pieces; ++piece) {
    others.push_back(std::async(std::launch::async, holds, count * piece / pieces,
                                count * (piece + 1) / pieces));
  }
  return holds(0, count / pieces) && std::ranges::all_of(others, &std::future<bool>::get);
}

}  // namespace sktune
