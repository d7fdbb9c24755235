#include "server/engine/background.h"

#include <spdlog/spdlog.h>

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

void BackgroundTuner::work(const std::stop_token& stop) {
  for (;;) {
    std::unique_lock lock(mutex_);
    added_.wait(lock, stop, [&] { return !jobs_.empty(); });
    if (stop.stop_requested()) return;
    const std::shared_ptr<PlanSlot> slot = jobs_.front().slot.lock();
    jobs_.pop_front();
    lock.unlock();
    try {
      if (!slot) continue;
      // The next solve needs this layout, and would have to make it without the team.
      static_cast<void>(slot->current());
      slot->tune(Effort::normal, false, {});
    } catch (const std::exception& error) {
      spdlog::warn("Background tuning was left unfinished: {}", error.what());
    }
  }
}

}  // namespace sktune
