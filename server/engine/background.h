// The thread that tunes what solves have found untuned.
#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>

namespace sktune {

class PlanSlot;

class BackgroundTuner {
 public:
  /// Slots are tuned in the order in which they come.
  void add(const std::shared_ptr<PlanSlot>& slot);
  /// Lets go of one waiting pattern that no handle needs, and says whether there was one.
  bool drop_orphan();

 private:
  struct Job {
    std::weak_ptr<PlanSlot> slot;
    /// The first few keep their patterns alive, so that a client who uploads, solves and releases
    /// gets a plan too. The others are dropped with their last handle.
    std::shared_ptr<PlanSlot> keeper;
  };

  void work(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any added_;
  std::deque<Job> jobs_;
  std::jthread thread_{[this](const std::stop_token& stop) { work(stop); }};
};

}  // namespace sktune
