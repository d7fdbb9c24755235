// What the engine and its caller tell each other about the work on one thread, without every
// operation having to pass it along.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>

namespace sktune {

/// It is no `Error`, which the engine would take for a fault of the plan that was running.
class Abandoned : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "the call was cancelled"; }
};

struct Activity {
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] static Activity& current() {
    static thread_local Activity own;
    return own;
  }

  /// Throws `Abandoned`. Asking costs a system call, so a short request never does.
  void stop_if_abandoned(Clock::time_point now) {
    if (!is_abandoned || now - asked < std::chrono::milliseconds(1)) return;
    asked = now;
    if (is_abandoned()) throw Abandoned();
  }

  /// Whether the client has cancelled, gone, or passed its deadline.
  std::function<bool()> is_abandoned;
  Clock::time_point asked;

  Clock::duration queued{};  ///< Behind tuning, so far.
  Clock::time_point run_start;
  std::array<Clock::duration, 2> latest_runs{};  ///< Two, since one may have been held up.
  std::uint64_t passed_in_round = 0;             ///< The pacer's own note.
  bool started_alone = false;  ///< No other run was in progress when the latest began.
  bool took_device_memory = false;
};

/// A checkpoint for this thread's work.
inline void stop_if_abandoned() {
  Activity::current().stop_if_abandoned(Activity::Clock::now());
}

}  // namespace sktune
