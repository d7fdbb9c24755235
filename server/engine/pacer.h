// Shares the machine between solves and tuning.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <shared_mutex>

#include "tuner/effort.h"

namespace sktune {

/// A measurement has the machine to itself, but for each waiting solve's going past once in a
/// slice. While solves keep coming, tuning rests nine times as long as it has worked; otherwise it
/// goes straight on.
class Pacer : public Pace {
 public:
  using Clock = std::chrono::steady_clock;
  struct Records {
    double measurement_seconds = 0;
    double wait_seconds = 0;  ///< Of a solve, for tuning.
  };

  /// A small matrix's measurement takes a little over 2 ms, and so fits the usual slice.
  explicit Pacer(Clock::duration slice = std::chrono::milliseconds(3)) : slice_(slice) {}

  /// A solve holds this while it runs. It waits for one slice at most, and not for a long run that
  /// a measurement is waiting for. Throws `Abandoned`.
  [[nodiscard]] std::shared_lock<Pacer> admit_solve() { return std::shared_lock(*this); }

  /// Whether this thread's run was the only one when it began, and is now.
  [[nodiscard]] bool runs_alone() const;
  /// The longest of each so far.
  [[nodiscard]] Records records();

  /// One tuning runs at a time. `progress` is called during the wait, so that it can cancel.
  [[nodiscard]] std::unique_lock<std::timed_mutex> admit_tuning(const ProgressCallback& progress);

  void prepare(const std::function<void()>& work) override;
  void measure(const std::function<void()>& work) override;

  /// From now on tuning ends, with CANCELLED, at its next piece of work.
  void stop();

  /// For `std::shared_lock`.
  void lock_shared();
  void unlock_shared();

 private:
  enum class Tuner : std::uint8_t { away, waiting, measuring };

  void leave();
  /// Returns the round in which it went past a waiting tuner, or 0.
  std::uint64_t wait_for_tuner(Clock::duration own_run);
  /// Returns the time from which its work is counted.
  Clock::time_point take_machine();
  void give_back_machine();
  void rest_after(Clock::time_point start);
  void throw_if_stopped() const;

  Clock::duration slice_;
  std::timed_mutex tuning_;
  std::atomic<int> running_ = 0;
  std::atomic<Tuner> tuner_ = Tuner::away;
  std::atomic<Clock::time_point> last_solve_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t round_ = 0;
  Clock::time_point waiting_since_;  ///< In this round.
  Clock::duration hold_{};           ///< From then, even for the shortest solves.
  int passing_ = 0;                  ///< Of the running solves, those that began in this round.
  Clock::time_point measuring_since_;
  Records records_;
  bool is_stopped_ = false;
};

}  // namespace sktune
