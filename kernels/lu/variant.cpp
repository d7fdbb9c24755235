#include "kernels/lu/variant.h"

#include <cstring>

namespace sktune::lu {
namespace {

class RefactorStage : public Stage {
 public:
  RefactorStage(const RefactorLayout& layout, const ValueArray& inputs)
      : layout_(&layout), inputs_(&inputs) {}

  [[nodiscard]] bool run(const Operands& operands) const override {
    Job job{inputs_, operands.x, {}, operands.device_x, operands.trace};
    std::memcpy(&job.rule, operands.b.data(), sizeof job.rule);
    layout_->run(job);
    return true;
  }

 private:
  const RefactorLayout* layout_;
  const ValueArray* inputs_;
};

}  // namespace

std::unique_ptr<Stage> RefactorLayout::bind(const ValueArray& inputs) const {
  return std::make_unique<RefactorStage>(*this, inputs);
}

Variants<Context> variants_for(const Context& context) {
  return runnable<Context>({&cpu_reference, &cpu_single, &cpu_team, &gpu_levels}, context);
}

}  // namespace sktune::lu
