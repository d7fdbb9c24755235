// Runs a product's plan, with the copies that its device needs.
#pragma once

#include <memory>

#include "kernels/product/phases.h"
#include "kernels/product/reference.h"
#include "kernels/product/variant.h"

namespace sktune::product {

class MultiplierSchedule : public Schedule,
                           public std::enable_shared_from_this<MultiplierSchedule> {
 public:
  /// Throws BAD_PLAN if the plan can't run in this context.
  MultiplierSchedule(Context context, const Plan& plan);

  /// The result is a `Multiplier`.
  [[nodiscard]] std::unique_ptr<Runner> bind(
      std::shared_ptr<const ValueArray> values) const override;

 private:
  friend class Multiplier;

  Context context_;
  Side side_ = Side::cpu;
  std::unique_ptr<Layout> layout_;  ///< Null for a matrix without rows.
};

class Multiplier : public Runner {
 public:
  Multiplier(std::shared_ptr<const MultiplierSchedule> schedule,
             std::shared_ptr<const ValueArray> values);

  /// y = A x
  bool run(std::span<const std::byte> x, std::span<std::byte> y) const override;

  /// Whatever goes wrong with the plan, this ends in the reference's answer (and returns false) or
  /// its OVERFLOW. Filling in `phases` makes the GPU wait between them.
  bool multiply(const Product& product, Phases* phases) const;

  /// The plan alone, on the vectors that `operands` has at `location`. Returns false, with the
  /// result unspecified, if that is not finite.
  [[nodiscard]] bool attempt(Operands operands, Location location, Phases* phases = nullptr) const;

 private:
  [[nodiscard]] bool attempt_in_batches(const Product& product, Phases* phases) const;

  std::shared_ptr<const MultiplierSchedule> schedule_;
  std::shared_ptr<const ValueArray> values_;
  std::size_t x_bytes_;  ///< Of one vector.
  std::size_t y_bytes_;
  std::unique_ptr<Stage> stage_;  ///< Null if the device has failed.
};

}  // namespace sktune::product
