// Plans that keep to the GPU, for callers that queue many operations and wait once.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "kernels/plan.h"
#include "kernels/stage.h"

namespace sktune {

/// What an operation offers to such callers.
struct ResidentWay {
  std::optional<Choice> likeliest;  ///< Before any measuring. Absent without a GPU.
  std::function<std::unique_ptr<Layout>(const Segment&)> lay_out;
};

/// All segments of a plan as one layout, whose stage queues them one after another.
class ResidentLayout : public Layout {
 public:
  /// Throws BAD_PLAN if a segment is the CPU's, or can't run.
  ResidentLayout(const ResidentWay& way, const Plan& plan);

  [[nodiscard]] std::unique_ptr<Stage> bind(const ValueArray& values) const override;

 private:
  std::vector<std::unique_ptr<Layout>> segments_;
};

}  // namespace sktune
