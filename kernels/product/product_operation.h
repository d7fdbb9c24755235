// The matrix-vector product, as the tuner and the engine see it.
#pragma once

#include <optional>
#include <vector>

#include "kernels/product/variant.h"

namespace sktune::product {

/// Raise it whenever a variant's settings change their meaning or its speed changes much: stored
/// plans of other versions are left unused.
inline constexpr int kernel_version = 1;

class ProductOperation : public Operation {
 public:
  /// Throws UNSUITABLE_FORMAT if the context insists on a storage whose padding would blow up.
  explicit ProductOperation(Context context);

  [[nodiscard]] const Context& context() const { return context_; }
  /// The likeliest winner on one side, if anything can run there.
  [[nodiscard]] std::optional<Choice> likeliest(Side side, Index columns) const;

  [[nodiscard]] std::span<const LevelSize> levels() const override { return levels_; }
  [[nodiscard]] Plan estimate(Index columns) const override;
  [[nodiscard]] Plan reference() const override;
  [[nodiscard]] std::shared_ptr<const Schedule> schedule(const Plan& plan) const override;
  [[nodiscard]] std::unique_ptr<Problem> problem(Index columns) const override;

 private:
  Context context_;
  std::vector<LevelSize> levels_;
  bool suits_slices_ = false;
};

}  // namespace sktune::product
