// A refactorization, compiled into tasks that are each a list of steps.
#pragma once

#include <atomic>

#include "kernels/lu/variant.h"

namespace sktune::lu {

/// What a step does with the numbers from `first` up to `end`.
enum class Action : std::uint8_t {
  // Scalar nodes are worked on where they lie, many at once, in loops that never mispredict.
  clear,     ///< Places.
  load,      ///< Of `Program::loads`.
  multiply,  ///< Of `Program::products`.
  boost,     ///< Of `Program::pivots`.
  divide,    ///< Of `Program::divisions`.
  // Other nodes are worked on a tile at a time, in the thread's own scratch.
  begin_tile,   ///< The tile `first`: its loads and products.
  update_tile,  ///< Of `Structure::updates`.
  finish_tile,
  await,  ///< Tasks.
};

struct Step {
  Action action;
  std::uint32_t first;
  std::uint32_t end;
};

struct Division {
  Place target;
  Place pivot;
};

/// Its own lists have places for targets. A task awaits only earlier ones.
struct Program {
  std::vector<Step> steps;
  std::vector<std::uint32_t> task_offsets{0};
  std::vector<Index> task_levels;
  Buffer<Load> loads;
  Buffer<Product> products;
  Buffer<Place> pivots;
  Buffer<Division> divisions;

  [[nodiscard]] std::uint32_t task_count() const { return task_levels.size(); }
};

/// Work is counted in about the time of one `Product`.
struct Grain {
  std::int64_t subtree_work = 0;  ///< Subtrees up to this size run whole, with no waits, in cache.
  std::int64_t task_work = 0;     ///< The nodes above them are dealt out by levels, in such pieces.
  bool is_shared = false;         ///< Whether several threads will run it.
};

Program compile(const Structure& structure, LevelRange levels, const Grain& grain);
std::int64_t total_work(const Structure& structure);

/// One thread's view of one run.
struct Frame {
  const Structure* structure;
  const Program* program;
  const Job* job;
  const std::atomic<bool>* finished;  ///< For each task.
  std::uint8_t* tile_row_of;          ///< Scratch, for each row of the matrix.
  std::uint32_t known_finished = 0;   ///< All tasks before this one are.
};

/// Runs a task with the best SIMD instructions of this processor.
void execute(Frame& frame, std::uint32_t task);

}  // namespace sktune::lu
