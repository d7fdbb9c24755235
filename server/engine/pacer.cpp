#include "server/engine/pacer.h"

#include <algorithm>
#include <utility>

#include "kernels/cpu/checkpoint.h"
#include "kernels/cpu/crowding.h"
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
/// Whoever goes past a long measurement has waited so many of its own runs, and so takes only a
/// small part of that measurement's time.
constexpr int runs_in_a_slice = 4;

void crowd_team(const std::function<void()>& work) {
  const Crowding crowding;
  work();
}

void raise_record(double& seconds, Pacer::Clock::time_point start) {
  seconds = std::max(seconds, std::chrono::duration<double>(Pacer::Clock::now() - start).count());
}

}  // namespace

void Pacer::lock_shared() {
  Activity& activity = Activity::current();
  auto now = Clock::now();
  activity.stop_if_abandoned(now);
  last_solve_.store(now, std::memory_order_relaxed);
  // Either the tuner sees this count, or this sees the tuner.
  activity.started_alone = running_++ == 0;
  if (tuner_ != Tuner::away) {
    leave();
    activity.passed_in_round = wait_for_tuner(std::ranges::min(activity.latest_runs));
    const auto arrival = std::exchange(now, Clock::now());
    activity.queued += now - arrival;
  }
  activity.run_start = now;
}

void Pacer::unlock_shared() {
  Activity& activity = Activity::current();
  activity.latest_runs = {Clock::now() - activity.run_start, activity.latest_runs.front()};
  if (const std::uint64_t round = std::exchange(activity.passed_in_round, 0); round != 0) {
    const std::scoped_lock lock(mutex_);
    if (round == round_) --passing_;
  }
  leave();
}

bool Pacer::runs_alone() const {
  return Activity::current().started_alone && running_ == 1 && !Crowding::is_by_another_thread();
}

Pacer::Records Pacer::records() {
  const std::scoped_lock lock(mutex_);
  return records_;
}

void Pacer::leave() {
  if (--running_ == 0 && tuner_ == Tuner::waiting) {
    const std::scoped_lock lock(mutex_);
    changed_.notify_all();
  }
}

std::uint64_t Pacer::wait_for_tuner(Clock::duration own_run) {
  const auto arrival = Clock::now();
  std::unique_lock lock(mutex_);
  const auto end = waiting_since_ + std::max(hold_, held_runs * own_run);
  changed_.wait_until(lock, end, [&] { return tuner_ != Tuner::waiting; });
  const auto slice_end =
      std::max(arrival, measuring_since_) + std::max(slice_, runs_in_a_slice * own_run);
  changed_.wait_until(lock, slice_end, [&] { return tuner_ != Tuner::measuring; });
  raise_record(records_.wait_seconds, arrival);
  ++running_;
  if (tuner_ != Tuner::waiting) return 0;
  ++passing_;
  return round_;
}

std::unique_lock<std::timed_mutex> Pacer::admit_tuning(const ProgressCallback& progress) {
  return lock_or_stop(tuning_, [&] {
    if (progress) progress({"search", 0});
  });
}

void Pacer::prepare(const std::function<void()>& work) {
  const auto start = Clock::now();
  crowd_team(work);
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
  hold_ = least_hold;
  const auto start = Clock::now();
  for (auto length = (rest_factor + 1) * least_hold;; length = std::min(2 * length, 1000ms)) {
    waiting_since_ = Clock::now();
    ++round_;
    passing_ = 0;
    if (changed_.wait_for(lock, length, [&] { return running_ == 0 || is_stopped_; })) break;
    // Unless one run outlasted the round, it is those that went past that kept the machine busy.
    hold_ = running_ > passing_ ? least_hold : length;
  }
  tuner_ = is_stopped_ ? Tuner::away : Tuner::measuring;
  measuring_since_ = Clock::now();
  throw_if_stopped();
  // The wait held solves up, and so counts as work; but not all of a wait for one very long run.
  return std::max(start, Clock::now() - 2s);
}

void Pacer::give_back_machine() {
  const std::scoped_lock lock(mutex_);
  tuner_ = Tuner::away;
  raise_record(records_.measurement_seconds, measuring_since_);
  changed_.notify_all();
}

void Pacer::measure(const std::function<void()>& work) {
  const auto start = take_machine();
  try {
    crowd_team(work);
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
