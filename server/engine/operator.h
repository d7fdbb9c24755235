// One set of values on a shared pattern, bound to whichever plans it is run by.
#pragma once

#include <array>
#include <memory>
#include <mutex>

#include "server/engine/binding.h"
#include "server/engine/shared_pattern.h"

namespace sktune {

/// Thread-safe.
class Operator {
 public:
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

  Bindings bindings_;
  std::mutex mutex_;
  std::array<ResidentBinding, 2> resident_bindings_;
};

}  // namespace sktune
