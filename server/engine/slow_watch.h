// When a plan has run slow for long enough to be tuned again.
#pragma once

#include <atomic>
#include <chrono>

namespace sktune {

/// Thread-safe.
class SlowWatch {
 public:
  /// Tuning times a warm run on pinned memory. The margins cover cold caches and a sleeping team.
  [[nodiscard]] static bool is_slow(double seconds, double expected_seconds) {
    constexpr double factor = 5;
    constexpr double margin_seconds = 250e-6;
    return seconds >= (factor * expected_seconds) + margin_seconds;
  }

  void note_usual_run() {
    if (slow_runs_ != 0) slow_runs_ = 0;
  }

  /// Says whether it is time to tune again.
  [[nodiscard]] bool note_slow_run() {
    constexpr int runs_in_a_row = 64;
    constexpr std::chrono::hours pause{1};  // The cause may be one that no plan can help.
    if (++slow_runs_ < runs_in_a_row) return false;
    slow_runs_ = 0;
    const auto now = Clock::now();
    auto earliest = earliest_alarm_.load();
    return now >= earliest && earliest_alarm_.compare_exchange_strong(earliest, now + pause);
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::atomic<int> slow_runs_ = 0;
  std::atomic<Clock::time_point> earliest_alarm_ = Clock::time_point::min();
};

}  // namespace sktune
