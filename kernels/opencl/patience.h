// How long a thread waits for a device's queue.
#pragma once

#include <optional>
#include <utility>

#include "kernels/cpu/turns.h"

namespace sktune {

/// While it lives, this thread's `Device::take_queue` throws DEVICE_BUSY once one holder has had
/// the queue for `limit`. Without a limit it waits.
class QueuePatience {
 public:
  using Limit = std::optional<Turns::Seconds>;

  explicit QueuePatience(Limit limit) : previous_(std::exchange(current_, limit)) {}
  ~QueuePatience() { current_ = previous_; }
  QueuePatience(const QueuePatience&) = delete;
  QueuePatience& operator=(const QueuePatience&) = delete;

  [[nodiscard]] static Limit current() { return current_; }

 private:
  static inline thread_local Limit current_;
  Limit previous_;
};

}  // namespace sktune
