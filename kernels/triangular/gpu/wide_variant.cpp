// gpu.wide: for many right-hand sides, with a row's lanes across them instead of along the row.
#include <algorithm>
#include <bit>

#include "kernels/triangular/gpu/device_layout.h"
#include "kernels/triangular/gpu/level_rows.h"
#include "kernels/triangular/gpu/wide.cl.h"

namespace sktune::triangular {
namespace {

constexpr Index warp_items = 32;
constexpr Index group_warps = 8;
constexpr Index turn_items = 256;
constexpr std::size_t turn_values = 2048;
constexpr std::size_t least_width = 8;
constexpr std::size_t most_width = 64;
/// For each of the two turned vectors. Matrices with more rows take fewer columns at a time.
constexpr std::size_t max_vector_bytes = std::size_t{1} << 30;
constexpr std::size_t level_slots = 8;
constexpr Index max_levels = 1 << 16;
constexpr std::uint32_t no_row = 0xffffffff;

struct Slot {
  std::uint32_t first_entry = 0;
  std::uint32_t end_entry = 0;
  std::uint32_t row = no_row;
  std::uint32_t gate = no_row;
};

class WideLayout : public DeviceLayout {
 public:
  WideLayout(const Context& context, LevelRange levels, const Settings& settings)
      : DeviceLayout(context),
        spread_(&device().kernel(wide_cl, "spread", context.precision, "")),
        solve_(&device().kernel(wide_cl, "solve_wide", context.precision, "")),
        collect_(&device().kernel(wide_cl, "collect", context.precision, "")),
        groups_(device().info().compute_units * settings.at("resident_warps") / group_warps),
        tickets_(device().allocate(2 * sizeof(std::uint32_t))) {
    LevelRows rows(context, levels);
    fill_slots(rows, levels);
    columns_ = upload(rows.columns);
    keep_sources(std::move(rows.sources));

    const Sweep& sweep = *context.sweep;
    if (levels == sweep.all_levels()) return;
    Buffer<std::uint8_t> kinds(sweep.rows());
    for (Index row = 0; row < sweep.rows(); ++row) {
      kinds[row] = (sweep.level(row) >= levels.first) + (sweep.level(row) >= levels.end);
    }
    kinds_ = upload(kinds);
  }

  void enqueue(const DeviceBuffer& values, const Operands& operands,
               const DeviceBuffer& stamps) const override {
    const Index rows = context().sweep->rows();
    const std::size_t column_bytes = rows * bytes_of(context().precision);
    const auto batch = static_cast<Index>(
        std::clamp(std::bit_floor(max_vector_bytes / column_bytes), least_width, most_width));
    Queue& queue = *operands.queue;
    for (Index first = 0; first < operands.columns; first += batch) {
      const Index columns = std::min(batch, operands.columns - first);
      const std::size_t width = std::max(std::bit_ceil<std::size_t>(columns), least_width);
      const int width_bits = std::countr_zero(width);
      if (unknowns_.bytes < width * column_bytes) {
        given_ = unknowns_ = {};
        given_ = device().allocate(width * column_bytes);
        unknowns_ = device().allocate(width * column_bytes);
      }
      const std::size_t blocks = (((width * rows) - 1) / turn_values) + 1;
      queue.launch(*spread_, blocks, turn_items,
                   {kinds_, operands.device_b, operands.device_x, given_, unknowns_, rows, first,
                    columns, width_bits, tickets_, stamps});
      queue.launch(*solve_, groups_, device().has_warps() ? warp_items * group_warps : warp_items,
                   {slots_, columns_, values, given_, unknowns_, slot_count_, width_bits, tickets_,
                    stamps, stamp_indices_});
      queue.launch(*collect_, blocks, turn_items,
                   {kinds_, operands.device_x, unknowns_, rows, first, columns, width_bits});
    }
  }

 private:
  void fill_slots(const LevelRows& rows, LevelRange levels) {
    const Sweep& sweep = *context().sweep;
    Buffer<std::uint32_t> last_dependencies(sweep.rows(), no_row);
    Buffer<Slot> slots;
    Buffer<std::uint32_t> stamp_indices;
    std::size_t position = 0;
    for (Index level = levels.first; level < levels.end; ++level) {
      for (Index rank = 0; rank < sweep.levels()[level].rows; ++rank, ++position) {
        const std::uint32_t end = rows.offsets[position + 1] - 1;
        Slot slot{rows.offsets[position], end, static_cast<std::uint32_t>(rows.columns[end])};
        if (slot.first_entry != end) {
          last_dependencies[slot.row] = rows.columns[end - 1];
          slot.gate = last_dependencies[rows.columns[end - 1]];
        }
        slots.push_back(slot);
      }
      while (slots.size() % level_slots != 0) slots.push_back({});
      stamp_indices.resize(slots.size() / level_slots, stamp_index(context(), level));
    }
    slot_count_ = static_cast<std::uint32_t>(slots.size());
    slots_ = upload(slots);
    if (context().trace_group_size != 0) stamp_indices_ = upload(stamp_indices);
  }

  const Kernel* spread_;
  const Kernel* solve_;
  const Kernel* collect_;
  Index groups_;
  std::uint32_t slot_count_ = 0;
  DeviceBuffer tickets_;
  DeviceBuffer slots_;
  DeviceBuffer columns_;
  DeviceBuffer kinds_;
  DeviceBuffer stamp_indices_;
  /// Scratch, which only the holder of the queue touches.
  mutable DeviceBuffer given_;
  mutable DeviceBuffer unknowns_;
};

SearchSpace space(const Context& /*context*/, Index columns) {
  SearchSpace space{"gpu.wide", {{"resident_warps", {8, 16, 32, 48}}}, {}};
  if (columns > 1) space.starts = {{{"resident_warps", 32}}};
  return space;
}

std::unique_ptr<Layout> arrange(const Context& context, LevelRange levels,
                                const Settings& settings) {
  if (levels.size() > max_levels) refuse_plan("there are too many levels to pad each");
  return std::make_unique<WideLayout>(context, levels, settings);
}

}  // namespace

extern const Variant gpu_wide{"gpu.wide", space, arrange};

}  // namespace sktune::triangular
