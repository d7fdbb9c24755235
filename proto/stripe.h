// A further call that carries a share of another call's arrays, on a thread of its own.
#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>

namespace sktune::wire {

class Stream;

/// Thread-safe.
class Stripe {
 public:
  using Job = std::function<void(Stream&)>;

  /// `cancel` ends the call's waits, from any thread. It is never called once `serve` has returned.
  explicit Stripe(std::function<void()> cancel) : cancel_(std::move(cancel)) {}

  /// Runs jobs on the call until one fails or the stripe is closed. While there is none, it now and
  /// then asks `is_abandoned`, if given, whether the other end has gone.
  void serve(const std::function<void(const Job&)>& run,
             const std::function<bool()>& is_abandoned = nullptr);

  /// Hands over a job, once the one before has ended. Any failure of it is UNAVAILABLE.
  std::future<void> start(Job job);
  /// Returns once no job is left.
  void await();
  /// A job in progress fails, and all later ones.
  void close();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::function<void()> cancel_;  ///< Null once it is closed.
  Job job_;                       ///< Until it has ended.
  std::promise<void> outcome_;
};

}  // namespace sktune::wire
