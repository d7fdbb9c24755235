// What a way of solving a batch provides. A batch has one level, so its plan is one choice.
#pragma once

#include <memory>

#include "kernels/tridiagonal/batch.h"
#include "kernels/variant_table.h"

namespace sktune::tridiagonal {

/// What is to be solved, and on what.
struct Context {
  Shape shape;
  /// Without pivoting a variant checks each row as it reads it, and fails unless all are dominant.
  bool pivots = false;
  Precision precision = Precision::f64;
  Hardware* hardware = nullptr;
};

struct Mode {
  bool transposed = false;
  /// Nothing is known of the values yet. A pivot that may be a zero but for rounding then fails the
  /// run, and no factors are kept.
  bool is_fresh = false;
};

/// The share of a row's size that rounding may leave of a zero pivot, for each row eliminated.
inline double pivot_tolerance(Mode mode, Precision precision) {
  if (!mode.is_fresh) return 0;
  return precision == Precision::f32 ? 0x1p-21 : 0x1p-50;
}

/// Every variant's stage. Whatever it can't answer for ends as a result that is not finite.
class BatchStage : public Stage {
 public:
  [[nodiscard]] virtual bool solve(const Operands& operands, Mode mode) const = 0;
  [[nodiscard]] bool run(const Operands& operands) const final { return solve(operands, {}); }
};

/// A batch needs no arranging, so a layout only holds the `Setup` that its stages share.
template <class Setup, class Bound>
class SetupLayout : public Layout {
 public:
  SetupLayout(const Context& context, const Settings& settings) : setup_(context, settings) {}

  [[nodiscard]] std::unique_ptr<Stage> bind(const ValueArray& values) const override {
    return std::make_unique<Bound>(setup_, values);
  }

  static std::unique_ptr<Layout> make(const Context& context, LevelRange /*levels*/,
                                      const Settings& settings) {
    return std::make_unique<SetupLayout>(context, settings);
  }

 private:
  Setup setup_;
};

using Variant = VariantOf<Context>;

}  // namespace sktune::tridiagonal
