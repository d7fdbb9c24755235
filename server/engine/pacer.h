// Shares the machine between solves and tuning.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <shared_mutex>

#include "tuner/effort.h"

namespace sktune {

/// A measurement has the machine to itself. While solves keep coming, tuning rests nine times as
/// long as it has worked; otherwise it goes straight on.
class Pacer : public Pace {
 public:
  /// A solve holds this while it runs. It waits for one measurement at most.
  [[nodiscard]] std::shared_lock<std::shared_mutex> admit_solve();

  /// One tuning runs at a time. `progress` is called during the wait, so that it can cancel.
  [[nodiscard]] std::unique_lock<std::timed_mutex> admit_tuning(const ProgressCallback& progress);

  void prepare(const std::function<void()>& work) override;
  void measure(const std::function<void()>& work) override;

  /// From now on tuning ends, with CANCELLED, at its next piece of work.
  void stop();

 private:
  std::timed_mutex tuning_;
  std::shared_mutex machine_;
  /// Held while waiting for `machine_`, which alone would let a stream of solves starve tuning.
  std::mutex turnstile_;
  std::atomic<std::chrono::steady_clock::time_point> last_solve_;

  std::mutex rest_mutex_;
  std::condition_variable stopped_;
  bool is_stopped_ = false;
};

}  // namespace sktune
