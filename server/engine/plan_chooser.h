// Which plan of a slot a handle runs by.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "server/engine/plan_slot.h"

namespace sktune {

/// Whether a plan will run often enough to repay its layout: see `PlanSlot::current_or_quickest`.
enum class Runs : std::uint8_t { perhaps_once, often };

/// Chooses a handle's plans: the slots' current ones or, if it `keeps` them, the first that it
/// used. It outlasts the handle's values. Thread-safe.
class PlanChooser {
 public:
  explicit PlanChooser(bool keeps) : keeps_(keeps) {}

  [[nodiscard]] bool keeps() const { return keeps_; }
  [[nodiscard]] std::shared_ptr<const ActivePlan> to_run(PlanSlot& slot, Runs runs);
  [[nodiscard]] std::shared_ptr<const ActivePlan> to_report(PlanSlot& slot);
  [[nodiscard]] std::shared_ptr<const Outlook> outlook(PlanSlot& slot);

 private:
  bool keeps_;
  std::mutex mutex_;
  std::map<const PlanSlot*, std::shared_ptr<const ActivePlan>> plans_;
  std::map<const PlanSlot*, std::shared_ptr<const Outlook>> outlooks_;
};

}  // namespace sktune
