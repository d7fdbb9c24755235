// The plan slots that are in use, so that they can be told when the database has changed.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace sktune {

class PlanSlot;

/// Thread-safe. It keeps nothing alive.
class LiveSlots {
 public:
  using Slots = std::vector<std::weak_ptr<PlanSlot>>;

  void add(std::weak_ptr<PlanSlot> slot) {
    const std::scoped_lock lock(mutex_);
    if (slots_.size() == slots_.capacity()) drop_expired();
    slots_.push_back(std::move(slot));
  }

  [[nodiscard]] Slots all() {
    const std::scoped_lock lock(mutex_);
    drop_expired();
    return slots_;
  }

 private:
  void drop_expired() {
    std::erase_if(slots_, [](const auto& slot) { return slot.expired(); });
  }

  std::mutex mutex_;
  Slots slots_;
};

}  // namespace sktune
