// Turns some levels of a triangle into a program for each thread.
//
// The rows are put in an order that respects their dependencies (ordering.h) and cut
// into tiles, which are dealt to the threads. Within a tile, rows are regrouped by level and
// length, so that independent rows overlap in the pipeline. A thread waits only for the milestones
// of other threads that it needs; as those lie in earlier tiles, some thread can always go on.
#pragma once

#include <vector>

#include "kernels/triangular/cpu/encoder.h"
#include "kernels/triangular/ordering.h"

namespace sktune::triangular {

/// Work is counted in entries, with a row costing a few more.
struct Tiling {
  int threads = 1;
  Ordering ordering;
  int tile_work = 0;
  int milestone_work = 0;  ///< The least work between two of a tile's milestones.
};

/// The threads' programs lie end to end, so that even short ones share huge pages.
struct Compiled {
  struct Start {
    std::size_t word = 0;
    std::size_t value = 0;
  };

  Program programs;
  std::vector<Start> starts;  ///< For each thread.
};

Compiled compile(const Context& context, LevelRange levels, const Tiling& tiling);

}  // namespace sktune::triangular
