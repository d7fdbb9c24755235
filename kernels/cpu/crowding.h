// Tells the team that a thread outside it keeps a CPU busy.
#pragma once

#include <atomic>
#include <thread>

namespace sktune {

/// While it lives, other threads do their short jobs alone. On the team they would wait for the
/// member that shares a CPU with this thread, for whole time slices of the scheduler. There is one
/// at a time.
class Crowding {
 public:
  Crowding() { thread_ = std::this_thread::get_id(); }
  ~Crowding() { thread_ = std::thread::id(); }
  Crowding(const Crowding&) = delete;
  Crowding& operator=(const Crowding&) = delete;

  [[nodiscard]] static bool is_by_another_thread() {
    const std::thread::id thread = thread_.load(std::memory_order_relaxed);
    return thread != std::thread::id() && thread != std::this_thread::get_id();
  }

 private:
  static inline std::atomic<std::thread::id> thread_;
};

}  // namespace sktune
