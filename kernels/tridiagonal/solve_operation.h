// Solving a batch with one method of elimination, as the tuner and the engine see it.
#pragma once

#include <vector>

#include "kernels/tridiagonal/variant.h"

namespace sktune::tridiagonal {

/// Raise it whenever a variant's settings change their meaning or its speed changes much: stored
/// plans of other versions are left unused.
inline constexpr int kernel_version = 1;

/// A plan with one batch's values, and the copies that its device needs.
class Solver : public Runner {
 public:
  /// Throws an `Error` if the device fails.
  Solver(const Context& context, Side side, std::shared_ptr<const Layout> layout,
         std::shared_ptr<const ValueArray> values);

  bool run(std::span<const std::byte> b, std::span<std::byte> x) const override;

  /// The plan alone, on vectors in host memory. Returns false, with x unspecified, if the values
  /// don't suit it or the result is not finite. Throws an `Error` if the device fails.
  [[nodiscard]] bool attempt(std::span<const std::byte> b, std::span<std::byte> x, Mode mode) const;
  /// Likewise, on the vectors that `operands` has at `location`.
  [[nodiscard]] bool attempt(Operands operands, Location location, Mode mode) const;

 private:
  Context context_;
  Side side_;
  std::shared_ptr<const Layout> layout_;  ///< Null for a batch without rows.
  std::shared_ptr<const ValueArray> values_;
  std::unique_ptr<Stage> stage_;
  std::size_t column_bytes_;
};

class SolveOperation : public Operation {
 public:
  explicit SolveOperation(const Context& context);

  /// The variants that this hardware can run. One without starts is no use for this shape.
  [[nodiscard]] std::vector<SearchSpace> spaces(Index columns) const;

  [[nodiscard]] std::span<const LevelSize> levels() const override { return levels_; }
  [[nodiscard]] Plan estimate(Index columns) const override;
  [[nodiscard]] Plan reference() const override;
  /// Its runners are `Solver`s.
  [[nodiscard]] std::shared_ptr<const Schedule> schedule(const Plan& plan) const override;
  [[nodiscard]] std::unique_ptr<Problem> problem(Index columns) const override;

 private:
  Context context_;
  std::vector<LevelSize> levels_;
};

/// The entries of a batch's matrices.
inline std::int64_t entries_of(const Shape& shape) {
  return shape.size() == 0 ? 0 : (3 * shape.size()) - (std::int64_t{2} * shape.systems);
}

}  // namespace sktune::tridiagonal
