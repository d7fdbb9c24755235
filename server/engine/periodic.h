// Housekeeping on a thread of its own.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace sktune {

/// Calls `chore`, which must not throw, about once a second until the result is destroyed.
[[nodiscard]] inline std::jthread every_second(std::function<void()> chore) {
  return std::jthread([chore = std::move(chore)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    const auto is_stopped = [&] { return stop.stop_requested(); };
    while (!never.wait_for(lock, stop, std::chrono::seconds(1), is_stopped)) chore();
  });
}

}  // namespace sktune
