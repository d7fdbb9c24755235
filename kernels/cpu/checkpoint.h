// How a caller stops long work.
#pragma once

#include <chrono>
#include <functional>
#include <mutex>

namespace sktune {

/// Called now and then, on the caller's thread. Throw from it to stop the work.
using Checkpoint = std::function<void()>;

inline void never_stop() {}

/// Locks a mutex that others may hold for long, and passes the checkpoint while it waits.
[[nodiscard]] inline std::unique_lock<std::timed_mutex> lock_or_stop(std::timed_mutex& mutex,
                                                                     const Checkpoint& checkpoint) {
  constexpr std::chrono::milliseconds pause{20};
  std::unique_lock lock(mutex, std::defer_lock);
  // The system clock's wait is the one that ThreadSanitizer knows.
  while (!lock.try_lock_until(std::chrono::system_clock::now() + pause)) checkpoint();
  return lock;
}

}  // namespace sktune
