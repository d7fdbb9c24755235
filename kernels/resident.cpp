#include "kernels/resident.h"

#include <algorithm>

namespace sktune {
namespace {

struct Sequence : Stage {
  [[nodiscard]] bool run(const Operands& operands) const override {
    return std::ranges::all_of(stages, [&](const auto& stage) { return stage->run(operands); });
  }

  std::vector<std::unique_ptr<Stage>> stages;
};

}  // namespace

ResidentLayout::ResidentLayout(const ResidentWay& way, const Plan& plan) {
  if (plan.empty()) refuse_plan("there is nothing for a GPU to run");
  for (const Segment& segment : plan) {
    if (segment.choice.side() != Side::gpu) refuse_plan("it leaves the GPU");
    segments_.push_back(way.lay_out(segment));
  }
}

std::unique_ptr<Stage> ResidentLayout::bind(const ValueArray& values) const {
  auto sequence = std::make_unique<Sequence>();
  for (const auto& segment : segments_) {
    if (!sequence->stages.emplace_back(segment->bind(values))) return nullptr;
  }
  return sequence;
}

}  // namespace sktune
