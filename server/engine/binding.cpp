#include "server/engine/binding.h"

#include <spdlog/spdlog.h>

#include <utility>

namespace sktune {

Binding Bindings::bind(PlanSlot& slot, PlanChooser& plans, Runs runs,
                       const std::shared_ptr<const ValueArray>& values) {
  const std::scoped_lock lock(mutex_);
  Binding fresh(slot, plans, runs);
  Binding& latest = latest_[&slot];
  if (latest.plan_ == fresh.plan_) return latest;
  latest = {};  // Its memory may be needed for the new one.
  try {
    fresh.runner_ = fresh.plan_->schedule->bind(values);
  } catch (const Error& error) {
    spdlog::warn("The CPU will stand in for the GPU: {}", error.what());
    fresh.runner_ = slot.reference()->schedule->bind(values);
    fresh.is_reference_ = true;
  }
  return latest = std::move(fresh);
}

void Bindings::drop(const PlanSlot& slot) {
  const std::scoped_lock lock(mutex_);
  latest_.erase(&slot);
}

}  // namespace sktune
