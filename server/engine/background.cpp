#include "server/engine/background.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "server/engine/plan_slot.h"

namespace sktune {
namespace {

constexpr std::size_t most_kept = 8;

}  // namespace

void BackgroundTuner::add(const std::shared_ptr<PlanSlot>& slot) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(jobs_, [](const Job& job) { return job.slot.expired(); });
  jobs_.push_back({slot, jobs_.size() < most_kept ? slot : nullptr});
  added_.notify_one();
}

bool BackgroundTuner::drop_orphan() {
  std::shared_ptr<PlanSlot> dropped;  // Freed outside the lock.
  const std::scoped_lock lock(mutex_);
  const auto job =
      std::ranges::find(jobs_, 1, [](const Job& own) { return own.keeper.use_count(); });
  if (job != jobs_.end()) dropped = std::move(job->keeper);
  return dropped != nullptr;
}

void BackgroundTuner::work(const std::stop_token& stop) {
  for (;;) {
    std::unique_lock lock(mutex_);
    added_.wait(lock, stop, [&] { return !jobs_.empty(); });
    if (stop.stop_requested()) return;
    const std::shared_ptr<PlanSlot> slot = jobs_.front().slot.lock();
    jobs_.pop_front();
    lock.unlock();
    try {
      if (slot) slot->tune_in_background();
    } catch (const std::exception& error) {
      spdlog::warn("Background tuning was left unfinished: {}", error.what());
    }
  }
}

}  // namespace sktune
