// gpu.flow and gpu.tiles: one launch of tiles.cl. In gpu.flow every dependency goes through global
// memory, which suits wide levels. In gpu.tiles a work-group runs up to 16 consecutive levels of
// its part of the matrix through local memory, which suits thin ones.
#include <fmt/format.h>

#include <algorithm>

#include "kernels/triangular/gpu/device_layout.h"
#include "kernels/triangular/gpu/slices.h"
#include "kernels/triangular/gpu/tiles.cl.h"

namespace sktune::triangular {
namespace {

/// Columns share a launch, since most matrices leave the device room for them. Each takes two
/// copies of x.
constexpr Index max_launch_columns = 32;
constexpr std::size_t max_copies_bytes = std::size_t{1} << 29;

class TiledLayout : public DeviceLayout {
 public:
  /// `resident_warps` is for each compute unit. More hide more latency, but also poll more.
  TiledLayout(const Context& context, LevelRange levels, const Slicing& slicing, int group_warps,
              int resident_warps)
      : DeviceLayout(context),
        kernel_(&device().kernel(
            tiles_cl, "solve_tiles", context.precision,
            fmt::format("-DNEAR={:d} -DFAR_ENTRIES={}", slicing.near, slicing.round_entries))),
        positions_(context.sweep->size_of(levels).rows),
        tile_slices_(slicing.tile_slices),
        group_items_(warp_lanes * (device().has_warps() ? group_warps : 1)),
        groups_(device().info().compute_units *
                std::max(1, resident_warps * warp_lanes / group_items_)),
        tickets_(upload(Buffer<std::uint32_t>{0})) {
    Sliced sliced = slice(context, levels, slicing);
    tiles_ = sliced.slices.size() / tile_slices_;
    slices_ = upload(sliced.slices);
    words_ = upload(sliced.words);
    keep_sources(std::move(sliced.sources));
  }

  void enqueue(const DeviceBuffer& values, const Operands& operands,
               const DeviceBuffer& stamps) const override {
    const std::size_t column_bytes = 2 * positions_ * bytes_of(context().precision);
    const auto launch_columns = static_cast<Index>(std::clamp<std::size_t>(
        std::min(max_copies_bytes / column_bytes, (std::size_t{1} << 31) / tiles_), 1,
        std::min(max_launch_columns, operands.columns)));
    Queue& queue = *operands.queue;
    if (!state_.is_sound || state_.copies.bytes < launch_columns * column_bytes) {
      state_ = {.copies = device().allocate(launch_columns * column_bytes)};
      queue.fill(state_.copies, 0xff);
      queue.fill(tickets_, 0);
    }
    state_.is_sound = false;
    for (Index first = 0; first < operands.columns; first += launch_columns) {
      const Index columns = std::min(launch_columns, operands.columns - first);
      const std::uint32_t jobs = tiles_ * columns;
      const std::uint32_t groups = std::min(groups_, jobs);
      queue.launch(*kernel_, groups, group_items_,
                   {slices_, words_, values, operands.device_b, operands.device_x, state_.copies,
                    tickets_, state_.next_ticket, tiles_, tile_slices_, context().sweep->rows(),
                    positions_, first, columns, state_.parities, stamps});
      state_.next_ticket += jobs + groups;  // Each work-group leaves on a ticket past the last.
      state_.parities ^= static_cast<std::uint32_t>((std::uint64_t{1} << columns) - 1);
    }
    state_.is_sound = true;
  }

 private:
  /// What one run leaves for the next. Only the holder of the queue touches it.
  struct State {
    DeviceBuffer copies;
    std::uint32_t next_ticket = 0;
    std::uint32_t parities = 0;
    bool is_sound = false;  ///< Not after a launch has failed.
  };

  const Kernel* kernel_;
  std::uint32_t positions_;
  std::uint32_t tile_slices_;
  int group_items_;
  std::uint32_t groups_;
  std::uint32_t tiles_ = 0;
  DeviceBuffer tickets_;
  DeviceBuffer slices_;
  DeviceBuffer words_;
  mutable State state_;
};

int round_entries(const Settings& settings) {
  return std::clamp(settings.at("lane_entries"), 4, 8);
}

SearchSpace flow_space(const Context& /*context*/, Index /*columns*/) {
  return {"gpu.flow",
          {{"resident_warps", {4, 8, 16, 32, 64}},
           {"lane_entries", {2, 4, 8, 16}},
           {"warps", {2, 4, 8, 16}},
           {"warp_slices", {1, 2, 4}},
           {"gate", {0, 1}}},
          {{{"resident_warps", 32},
            {"lane_entries", 4},
            {"warps", 8},
            {"warp_slices", 1},
            {"gate", 1}}}};
}

std::unique_ptr<Layout> lay_out_flow(const Context& context, LevelRange levels,
                                     const Settings& settings) {
  const Slicing slicing{.lane_entries = settings.at("lane_entries"),
                        .tile_slices = settings.at("warps") * settings.at("warp_slices"),
                        .round_entries = round_entries(settings),
                        .gate = settings.at("gate") != 0};
  return std::make_unique<TiledLayout>(context, levels, slicing, settings.at("warps"),
                                       settings.at("resident_warps"));
}

SearchSpace tiles_space(const Context& /*context*/, Index /*columns*/) {
  return {"gpu.tiles",
          {{"lane_entries", {2, 4, 8, 16}},
           {"band", {1, 2, 4, 8, 16}},
           {"warps", {8, 16, 32}},
           {"gate", {0, 1}}},
          {{{"band", 16}, {"lane_entries", 4}, {"warps", 32}, {"gate", 1}},
           {{"band", 1}, {"lane_entries", 4}, {"warps", 32}, {"gate", 1}}}};
}

std::unique_ptr<Layout> lay_out_tiles(const Context& context, LevelRange levels,
                                      const Settings& settings) {
  const Slicing slicing{.band_levels = settings.at("band"),
                        .lane_entries = settings.at("lane_entries"),
                        .tile_slices = settings.at("warps"),
                        .round_entries = round_entries(settings),
                        .near = true,
                        .gate = settings.at("gate") != 0};
  return std::make_unique<TiledLayout>(context, levels, slicing, settings.at("warps"), 32);
}

}  // namespace

extern const Variant gpu_flow{"gpu.flow", flow_space, lay_out_flow};
extern const Variant gpu_tiles{"gpu.tiles", tiles_space, lay_out_tiles};

}  // namespace sktune::triangular
