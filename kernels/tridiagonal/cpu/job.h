// What the CPU's variants share: one run's arrays, and their division among threads.
#pragma once

#include <atomic>

#include "kernels/floating.h"
#include "kernels/tridiagonal/variant.h"

namespace sktune::tridiagonal {

/// A variant's settings. One that it lacks is 0.
struct HostSetup {
  HostSetup(const Context& batch_context, Settings settings)
      : context(batch_context),
        threads(settings["threads"]),
        abreast(settings["abreast"]),
        span(settings["span"]) {}

  Context context;
  int threads;
  int abreast;  ///< The bundles of systems that take turns.
  int span;     ///< The chunks of a piece.
};

template <class Real>
struct Job {
  Job(const Context& context, const Buffer<Real>& values, const Operands& operands, Mode mode)
      : shape(context.shape),
        matrix(shape, values, mode.transposed),
        b(as_reals<Real>(operands.b).data()),
        x(as_reals<Real>(operands.x).data()),
        columns(operands.columns),
        tolerance(static_cast<Real>(pivot_tolerance(mode, context.precision))) {}

  Shape shape;
  Diagonals<Real> matrix;
  const Real* b;
  Real* x;
  Index columns;
  Real tolerance;
};

/// Calls `body(first, end)` on an equal share of [0, count) for each thread, the same share at
/// every run, so that it stays in that thread's cache. Says whether all returned true.
template <class Real, class Body>
bool share_out(const Job<Real>& job, Team& team, int threads, std::int64_t count,
               const Body& body) {
  constexpr double row_work = 4;
  const auto members = static_cast<int>(std::min<std::int64_t>(threads, count));
  if (members <= 1) return body(0, count);
  std::atomic<bool> succeeded = true;
  team.run(members, row_work * job.shape.size() * job.columns, [&](int member) {
    try {
      if (!body(count * member / members, count * (member + 1) / members)) succeeded = false;
    } catch (const std::bad_alloc&) {
      succeeded = false;
    }
  });
  return succeeded;
}

/// This thread's memory for each type and purpose, which only grows.
template <class Item, int purpose = 0>
Item* scratch(std::size_t count) {
  thread_local Buffer<std::byte> memory;
  if (memory.size() < count * sizeof(Item)) memory = Buffer<std::byte>(count * sizeof(Item));
  return reinterpret_cast<Item*>(memory.data());
}

/// Adds the parameter for threads, and starts with as many as have `least_rows` rows each.
inline SearchSpace with_threads(SearchSpace space, const Context& context, std::int64_t rows) {
  constexpr std::int64_t least_rows = 1024;
  const std::vector<int> counts = thread_counts(context.hardware->team, 1);
  int threads = 1;
  for (const int count : counts) threads = count * least_rows <= rows ? count : threads;
  space.parameters.push_back({"threads", counts});
  for (Settings& start : space.starts) start["threads"] = threads;
  return space;
}

}  // namespace sktune::tridiagonal
