#include "server/engine/pacer.h"

#include "sktune/error.h"

namespace sktune {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int rest_factor = 9;
/// The machine counts as loaded for this long after a solve.
constexpr std::chrono::milliseconds afterglow{50};

}  // namespace

std::shared_lock<std::shared_mutex> Pacer::admit_solve() {
  last_solve_.store(Clock::now(), std::memory_order_relaxed);
  const std::scoped_lock turn(turnstile_);
  return std::shared_lock(machine_);
}

std::unique_lock<std::timed_mutex> Pacer::admit_tuning(const ProgressCallback& progress) {
  std::unique_lock lock(tuning_, std::defer_lock);
  // The system clock's wait is the one that ThreadSanitizer knows.
  while (!lock.try_lock_until(std::chrono::system_clock::now() + afterglow)) {
    if (progress) progress({"search", 0});
  }
  return lock;
}

void Pacer::prepare(const std::function<void()>& work) {
  const auto start = Clock::now();
  work();
  const bool is_loaded = last_solve_.load(std::memory_order_relaxed) > start - afterglow;
  const auto rest = is_loaded ? rest_factor * (Clock::now() - start) : Clock::duration{};
  std::unique_lock lock(rest_mutex_);
  if (stopped_.wait_for(lock, rest, [&] { return is_stopped_; })) {
    throw Error(Code::cancelled, "CANCELLED", "the server is stopping");
  }
}

void Pacer::measure(const std::function<void()>& work) {
  prepare([&] {
    std::unique_lock turn(turnstile_);
    const std::scoped_lock alone(machine_);
    turn.unlock();
    work();
  });
}

void Pacer::stop() {
  const std::scoped_lock lock(rest_mutex_);
  is_stopped_ = true;
  stopped_.notify_all();
}

}  // namespace sktune
