// Parallel work on a stream whose results must keep their order.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace sktune::io {

/// Each thread owns one `Slot` and repeats `produce(slot)`, `transform(slot)` and `commit(slot)`
/// until `produce` returns false. Only `transform` runs beside itself, and commits keep the order
/// of production. The exception that comes first in that order stops the work and is rethrown.
template <class Slot>
void run_ordered_pipeline(unsigned thread_count, auto produce, auto transform, auto commit) {
  std::mutex producing;
  std::int64_t produced_count = 0;
  std::atomic<bool> stopped = false;

  std::mutex committing;
  std::condition_variable turn_changed;
  std::int64_t committed_count = 0;
  std::exception_ptr first_failure;

  const auto work = [&] {
    Slot slot;
    while (true) {
      std::int64_t turn = 0;
      std::exception_ptr failure;
      const auto attempt = [&](auto&& step) {
        try {
          if (!failure) step();
        } catch (...) {
          failure = std::current_exception();
          stopped = true;
        }
      };
      {
        const std::scoped_lock lock(producing);
        bool more = !stopped;
        if (more) attempt([&] { more = produce(slot); });
        if (!more) return;
        turn = produced_count++;
      }
      attempt([&] { transform(slot); });

      std::unique_lock lock(committing);
      turn_changed.wait(lock, [&] { return committed_count == turn; });
      if (!first_failure) {
        attempt([&] { commit(slot); });
        first_failure = failure;
      }
      ++committed_count;
      turn_changed.notify_all();
    }
  };

  {
    std::vector<std::jthread> helpers;
    for (unsigned thread = 1; thread < thread_count; ++thread) helpers.emplace_back(work);
    work();
  }
  if (first_failure) std::rethrow_exception(first_failure);
}

}  // namespace sktune::io
