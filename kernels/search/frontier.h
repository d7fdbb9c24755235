// Frontiers, and the classes of them that a plan is written in.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

#include "matrix/pattern.h"

namespace sktune::search {

/// The vertices at one depth. Edges are counted where they start.
struct Frontier {
  Index depth = 0;
  Index vertices = 0;
  Index edges = 0;
  Index unreached_edges = 0;  ///< Of the vertices that are neither in it nor above it.

  [[nodiscard]] Frontier next(Index next_vertices, Index next_edges) const {
    return {depth + 1, next_vertices, next_edges, unreached_edges - next_edges};
  }
};

/// A bit for each class.
using ClassSet = std::uint32_t;

/// Frontiers depend on the source, so what the tuner takes for levels are classes of them. A class
/// is a power of four of edges, and is either opening or closing: a closing frontier has at least a
/// sixteenth as many edges as are still unreached, so pulling may pay. Opening classes rise and
/// closing ones fall. That is the order in which a search meets them, so a path through the
/// profile changes device where a search would. gpu/frontier.cl has the same `of`.
class Classes {
 public:
  explicit Classes(Index graph_edges) : count_(2 * (size_of(graph_edges) + 1)) {}

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] int of(const Frontier& frontier) const {
    const int size = size_of(frontier.edges);
    return frontier.edges >= frontier.unreached_edges / 16 ? count_ - 1 - size : size;
  }
  [[nodiscard]] bool holds(ClassSet set, const Frontier& frontier) const {
    return frontier.vertices > 0 && ((set >> of(frontier)) & 1) != 0;
  }

  [[nodiscard]] bool is_closing(int index) const { return index >= count_ / 2; }
  /// Its frontiers have from so many edges to fewer than four times as many. 0 counts as 1.
  [[nodiscard]] std::int64_t least_edges(int index) const {
    return std::int64_t{1} << (2 * (is_closing(index) ? count_ - 1 - index : index));
  }

 private:
  static int size_of(Index edges) {
    return static_cast<int>(std::bit_width(static_cast<std::uint32_t>(edges) | 1) - 1) / 2;
  }

  int count_;
};

/// Where a search stands, and how it got there.
struct Journey {
  struct Leg {
    std::string_view variant;
    Index frontiers = 0;
  };

  Frontier frontier;
  std::vector<Index> sizes;  ///< Of the frontiers that are done.
  std::vector<Leg> legs;
  /// If it has a place for each class, time is added up there, in the ticks of the side at work.
  std::vector<double> ticks;
  std::uint32_t last_tick = 0;

  /// Ends the frontier at the time `tick`.
  void advance(const Classes& classes, const Frontier& next, std::uint32_t tick) {
    sizes.push_back(frontier.vertices);
    if (!ticks.empty()) {
      ticks[classes.of(frontier)] += tick - last_tick;
      last_tick = tick;
    }
    frontier = next;
  }

  void credit(std::string_view variant, Index frontiers) {
    if (legs.empty() || legs.back().variant != variant) legs.push_back({variant, 0});
    legs.back().frontiers += frontiers;
  }
};

}  // namespace sktune::search
