// One set of values on a shared pattern, bound to whichever plans it is run by.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>

#include "server/engine/shared_pattern.h"

namespace sktune {

/// Whether a plan will run often enough to repay its layout: see `PlanSlot::current_or_quickest`.
enum class Runs : std::uint8_t { perhaps_once, often };

/// Chooses a handle's plans: the slots' current ones or, if it `keeps` them, the first that it
/// used. It outlasts the handle's values. Thread-safe.
class PlanChooser {
 public:
  explicit PlanChooser(bool keeps) : keeps_(keeps) {}

  [[nodiscard]] std::shared_ptr<const ActivePlan> to_run(PlanSlot& slot, Runs runs);
  [[nodiscard]] std::shared_ptr<const ActivePlan> to_report(PlanSlot& slot);
  [[nodiscard]] std::shared_ptr<const Outlook> outlook(PlanSlot& slot);

 private:
  bool keeps_;
  std::mutex mutex_;
  std::map<const PlanSlot*, std::shared_ptr<const ActivePlan>> plans_;
  std::map<const PlanSlot*, std::shared_ptr<const Outlook>> outlooks_;
};

/// Thread-safe. A run holds its own binding, so that neither new values nor a new plan can pull
/// anything from under it.
class Operator {
 public:
  struct Binding {
    PlanSlot* slot = nullptr;
    std::shared_ptr<const ActivePlan> plan;
    std::shared_ptr<const ValueArray> values;
    std::shared_ptr<const Runner> runner;

    /// What to report after a run that `followed` the plan or not. Has an estimated one tuned.
    [[nodiscard]] PlanStatus conclude(bool followed) const;
  };
  struct ResidentBinding {
    std::shared_ptr<const Outlook> outlook;
    std::shared_ptr<const Stage> stage;  ///< Null if the plan would be inaccurate with the values.
  };

  /// `values` have been checked. `plans` must outlive this.
  Operator(std::shared_ptr<SharedPattern> pattern, ValueArray values, PlanChooser& plans,
           Team& team);

  [[nodiscard]] PlanSlot& slot(const Use& use) const { return pattern_->slot(use); }
  [[nodiscard]] Binding bind(const Use& use, Runs runs);
  [[nodiscard]] std::shared_ptr<const Outlook> outlook(bool transposed) const;
  /// For one vector on the GPU. Throws an `Error` if the plan can't run.
  [[nodiscard]] ResidentBinding bind_resident(bool transposed);

  /// In the order of the pattern, or of its transpose.
  [[nodiscard]] const std::shared_ptr<const ValueArray>& values(bool transposed);

 private:
  std::shared_ptr<SharedPattern> pattern_;
  PlanChooser* plans_;
  Team* team_;

  std::array<std::shared_ptr<const ValueArray>, 2> values_;
  std::once_flag transposed_;

  std::mutex mutex_;
  std::map<const PlanSlot*, Binding> bindings_;
  std::array<ResidentBinding, 2> resident_bindings_;
};

}  // namespace sktune
