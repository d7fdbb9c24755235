// When a call must give up.
#pragma once

#include <algorithm>
#include <chrono>
#include <stop_token>

#include "sktune/error.h"
#include "sktune/types.h"

namespace sktune::client {

using Clock = std::chrono::steady_clock;

class Deadline {
 public:
  explicit Deadline(const CallOptions& options = {}) : stop_(options.stop) {
    const auto now = Clock::now();
    if (options.timeout && *options.timeout < never - now) end_ = now + *options.timeout;
  }

  /// If so, the call may return while gRPC or the server still works on it. Neither may then be
  /// left holding the caller's memory.
  [[nodiscard]] bool can_end_early() const { return end_ != never || stop_.stop_possible(); }

  void check() const {
    if (stop_.stop_requested()) throw Error(Code::cancelled, "CANCELLED", "the call was cancelled");
    if (end_ != never && Clock::now() >= end_) {
      throw Error(Code::deadline_exceeded, "DEADLINE_EXCEEDED", "the call ran out of time");
    }
  }

  /// Repeats `wait_until(time)` until it succeeds or the call must end.
  template <class WaitUntil>
  void wait(WaitUntil wait_until) const {
    using namespace std::chrono_literals;
    const Clock::duration slice = stop_.stop_possible() ? 5ms : 1h;
    while (!wait_until(std::min(end_, Clock::now() + slice))) check();
  }

 private:
  static constexpr Clock::time_point never = Clock::time_point::max();

  Clock::time_point end_ = never;
  std::stop_token stop_;
};

}  // namespace sktune::client
