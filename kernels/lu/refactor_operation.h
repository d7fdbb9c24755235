// The refactorization, as the tuner and the engine see it.
//
// Its schedule is bound to the inputs that `Load` describes. A runner's input is then a
// `PivotRule`, and its output the panels.
#pragma once

#include "kernels/lu/variant.h"

namespace sktune::lu {

/// Raise it whenever a variant's settings change their meaning or its speed changes much, or the
/// same pivots give other supernodes.
inline constexpr int kernel_version = 1;

class RefactorOperation : public Operation {
 public:
  explicit RefactorOperation(Context context) : context_(std::move(context)) {}

  [[nodiscard]] std::span<const LevelSize> levels() const override {
    return context_.structure->levels;
  }
  [[nodiscard]] Plan estimate(Index columns) const override;
  [[nodiscard]] Plan reference() const override;
  [[nodiscard]] std::shared_ptr<const Schedule> schedule(const Plan& plan) const override;
  [[nodiscard]] std::unique_ptr<Problem> problem(Index columns) const override;

 private:
  Context context_;
};

/// Room for the panels, page-locked if a GPU may write them.
struct Panels {
  explicit Panels(const Context& context);

  ValueArray values;
  std::span<std::byte> bytes;
  std::shared_ptr<void> pin;
};

}  // namespace sktune::lu
