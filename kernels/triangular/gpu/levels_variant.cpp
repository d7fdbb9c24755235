// gpu.levels: a launch for each level, on CSR in level order. It assumes nothing about how a device
// schedules work-groups, and pays several microseconds a level for that.
#include <algorithm>
#include <bit>

#include "kernels/triangular/gpu/device_layout.h"
#include "kernels/triangular/gpu/level_rows.h"
#include "kernels/triangular/gpu/levels.cl.h"

namespace sktune::triangular {
namespace {

constexpr Index group_items = 64;
constexpr Index max_launches = 4096;

class LevelsLayout : public DeviceLayout {
 public:
  LevelsLayout(const Context& context, LevelRange levels, Index lanes)
      : DeviceLayout(context),
        levels_(levels),
        lanes_(lanes),
        kernel_(&device().kernel(levels_cl, "solve_level", context.precision, "")) {
    LevelRows rows(context, levels);
    offsets_ = upload(rows.offsets);
    columns_ = upload(rows.columns);
    keep_sources(std::move(rows.sources));
  }

  void enqueue(const DeviceBuffer& values, const Operands& operands,
               const DeviceBuffer& stamps) const override {
    const Sweep& sweep = *context().sweep;
    Index first = 0;
    for (Index level = levels_.first; level < levels_.end; ++level) {
      const Index rows = sweep.levels()[level].rows;
      const Index groups = ((rows - 1) / (group_items / lanes_)) + 1;
      operands.queue->launch(
          *kernel_, static_cast<std::size_t>(groups) * operands.columns, group_items,
          {offsets_, columns_, values, operands.device_b, operands.device_x, sweep.rows(), first,
           first + rows, lanes_, groups, stamps, stamp_index(context(), level)});
      first += rows;
    }
  }

 private:
  LevelRange levels_;
  Index lanes_;
  const Kernel* kernel_;
  DeviceBuffer offsets_;
  DeviceBuffer columns_;
};

SearchSpace space(const Context& context, Index /*columns*/) {
  const Sweep& sweep = *context.sweep;
  const unsigned row_entries = sweep.pattern().entries() / std::max(sweep.rows(), 1);
  const int lanes = std::clamp<int>(static_cast<int>(std::bit_floor(row_entries / 4)), 1, 64);
  return {"gpu.levels", {{"lanes", {1, 2, 4, 8, 16, 32, 64}}}, {{{"lanes", lanes}}}};
}

std::unique_ptr<Layout> arrange(const Context& context, LevelRange levels,
                                const Settings& settings) {
  if (levels.size() > max_launches) refuse_plan("there are too many levels to launch each");
  return std::make_unique<LevelsLayout>(context, levels, settings.at("lanes"));
}

}  // namespace

extern const Variant gpu_levels{"gpu.levels", space, arrange};

}  // namespace sktune::triangular
