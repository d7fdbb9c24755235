// Sole use of the team or of a device's queue, by one thread after another.
#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>

namespace sktune {

/// A mutex that starves no one, and that need not be waited for behind a long holder.
class Turns {
 public:
  using Seconds = std::chrono::duration<double>;

  [[nodiscard]] bool try_lock();
  /// Waits for any number of short turns. Returns false once a single turn is known to have lasted
  /// for `patience`: at once, if others have already watched it for so long.
  [[nodiscard]] bool lock_unless_held_for(Seconds patience);
  void lock();
  void unlock();

 private:
  using Clock = std::chrono::steady_clock;
  struct Waiter {
    Clock::time_point arrival = Clock::now();
    std::condition_variable woken;
  };

  bool take(const Waiter* self);

  std::mutex mutex_;
  bool is_held_ = false;
  /// When someone first met this turn, so that one which nobody meets reads no clock.
  std::optional<Clock::time_point> met_;
  std::list<Waiter> waiters_;
};

}  // namespace sktune
