#include "server/engine/pacer.h"

#include <algorithm>
#include <utility>

#include "server/engine/activity.h"
#include "sktune/error.h"

namespace sktune {
namespace {

using namespace std::chrono_literals;

constexpr int rest_factor = 9;
/// The machine counts as loaded for this long after a solve.
constexpr auto afterglow = 50ms;

/// A waiting measurement holds a solve back for a few of that solve's own runs. That empties the
/// machine of solves like it, and lets it pass while something much longer is running.
constexpr int held_runs = 16;
constexpr auto least_hold = 2ms;

}  // namespace

void Pacer::lock_shared() {
  Activity& activity = Activity::current();
  auto now = Clock::now();
  activity.stop_if_abandoned(now);
  last_solve_.store(now, std::memory_order_relaxed);
  // Either the tuner sees this count, or this sees the tuner.
  activity.ran_alone = running_++ == 0;
  if (tuner_ != Tuner::away) {
    leave();
    wait_for_tuner(activity.latest_run);
    const auto arrival = std::exchange(now, Clock::now());
    activity.queued += now - arrival;
  }
  activity.run_start = now;
}

void Pacer::unlock_shared() {
  Activity& activity = Activity::current();
  activity.latest_run = Clock::now() - activity.run_start;
  if (leave() > 0) activity.ran_alone = false;
}

int Pacer::leave() {
  const int others = --running_;
  if (others == 0 && tuner_ == Tuner::waiting) {
    const std::scoped_lock lock(mutex_);
    changed_.notify_all();
  }
  return others;
}

void Pacer::wait_for_tuner(Clock::duration own_run) {
  const auto hold = std::max<Clock::duration>(least_hold, held_runs * own_run);
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, waiting_since_ + hold, [&] { return tuner_ != Tuner::waiting; });
  changed_.wait(lock, [&] { return tuner_ != Tuner::measuring; });
  ++running_;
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
  rest_after(start);
}

void Pacer::rest_after(Clock::time_point start) {
  const bool is_loaded = last_solve_.load(std::memory_order_relaxed) > start - afterglow;
  const auto rest = is_loaded ? rest_factor * (Clock::now() - start) : Clock::duration{};
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, rest, [&] { return is_stopped_; });
  throw_if_stopped();
}

// Each round holds solves back afresh. The rounds grow, so that one outlasts any solve's run.
Pacer::Clock::time_point Pacer::take_machine() {
  std::unique_lock lock(mutex_);
  tuner_ = Tuner::waiting;
  for (auto round = (rest_factor + 1) * least_hold;; round = std::min(2 * round, 1000ms)) {
    waiting_since_ = Clock::now();
    if (changed_.wait_for(lock, round, [&] { return running_ == 0 || is_stopped_; })) break;
  }
  tuner_ = is_stopped_ ? Tuner::away : Tuner::measuring;
  throw_if_stopped();
  return waiting_since_;
}

void Pacer::give_back_machine() {
  const std::scoped_lock lock(mutex_);
  tuner_ = Tuner::away;
  changed_.notify_all();
}

void Pacer::measure(const std::function<void()>& work) {
  const auto start = take_machine();
  try {
    work();
  } catch (...) {
    give_back_machine();
    throw;
  }
  give_back_machine();
  rest_after(start);
}

void Pacer::throw_if_stopped() const {
  if (is_stopped_) throw Error(Code::cancelled, "CANCELLED", "the server is stopping");
}

void Pacer::stop() {
  const std::scoped_lock lock(mutex_);
  is_stopped_ = true;
  changed_.notify_all();
}

}  // namespace sktune
