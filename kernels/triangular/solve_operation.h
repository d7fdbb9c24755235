// The triangular solve, as the tuner and the engine see it.
#pragma once

#include "kernels/triangular/variant.h"

namespace sktune::triangular {

/// Raise it whenever a variant's settings change their meaning or its speed changes much: stored
/// plans of other versions are left unused.
inline constexpr int kernel_version = 1;

class SolveOperation : public Operation {
 public:
  explicit SolveOperation(Context context) : context_(std::move(context)) {}

  [[nodiscard]] const Sweep& sweep() const { return *context_.sweep; }

  [[nodiscard]] std::span<const LevelSize> levels() const override { return sweep().levels(); }
  [[nodiscard]] Plan estimate(Index columns) const override;
  [[nodiscard]] Plan reference() const override;
  [[nodiscard]] std::shared_ptr<const Schedule> schedule(const Plan& plan) const override;
  [[nodiscard]] std::unique_ptr<Problem> problem(Index columns) const override;

 private:
  Context context_;
};

}  // namespace sktune::triangular
