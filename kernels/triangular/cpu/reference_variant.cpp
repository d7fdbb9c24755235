// cpu.reference: plain substitution on the matrix as it stands. It needs no layout, and is as
// accurate as the values allow.
#include "kernels/floating.h"
#include "kernels/triangular/packing.h"
#include "kernels/triangular/reference.h"

namespace sktune::triangular {
namespace {

class ReferenceStage : public Stage {
 public:
  ReferenceStage(const Context& context, LevelRange levels, const ValueArray& values)
      : sweep_(context.sweep.get()), levels_(levels), values_(&in_order(values, context, copy_)) {}

  [[nodiscard]] bool run(const Operands& operands) const override {
    return stays_finite([&] { substitute(*sweep_, levels_, *values_, operands.b, operands.x); });
  }

 private:
  const Sweep* sweep_;
  LevelRange levels_;
  ValueArray copy_;
  const ValueArray* values_;
};

class ReferenceLayout : public Layout {
 public:
  ReferenceLayout(Context context, LevelRange levels)
      : context_(std::move(context)), levels_(levels) {}

  [[nodiscard]] std::unique_ptr<Stage> bind(const ValueArray& values) const override {
    return std::make_unique<ReferenceStage>(context_, levels_, values);
  }

 private:
  Context context_;
  LevelRange levels_;
};

/// It can win only where the others' fixed costs matter, and trying it on a large job takes long.
SearchSpace space(const Context& context, Index columns) {
  const bool is_small = std::int64_t{columns} * context.sweep->pattern().entries() < (1 << 20);
  return {"cpu.reference", {}, std::vector<Settings>(is_small ? 1 : 0)};
}

std::unique_ptr<Layout> arrange(const Context& context, LevelRange levels,
                                const Settings& /*settings*/) {
  return std::make_unique<ReferenceLayout>(context, levels);
}

}  // namespace

extern const Variant cpu_reference{"cpu.reference", space, arrange};

}  // namespace sktune::triangular
