// gpu.flow and gpu.tiles: one launch of tiles.cl. In gpu.flow every dependency goes through global
// memory, which suits wide levels. In gpu.tiles a work-group runs up to 16 consecutive levels of
// its part of the matrix through local memory, which suits thin ones.
#include <fmt/format.h>

#include <algorithm>

#include "kernels/triangular/gpu/device_layout.h"
#include "kernels/triangular/gpu/overlap.h"
#include "kernels/triangular/gpu/tiles.cl.h"

namespace sktune::triangular {
namespace {

/// Bundles of columns share a launch, since most matrices leave the device room for them. Each
/// takes two copies of x.
constexpr std::size_t max_launch_bundles = 32;
constexpr std::size_t max_copies_bytes = std::size_t{1} << 29;

struct Launch {
  int width = 1;  ///< Right-hand sides in a bundle.
  int group_warps = 8;
  int resident_warps = 32;  ///< For each compute unit. More hide more latency, but also poll more.
  int copy_pieces = 1;      ///< Above 1, b and x cross in so many pieces while the kernel works.
};

/// Wide bundles need the registers of twice as many work-items.
int most_warps(int width) {
  return width > 2 ? 16 : 32;
}

class TiledLayout : public DeviceLayout {
 public:
  TiledLayout(const Context& context, LevelRange levels, const Slicing& slicing, Launch launch)
      : DeviceLayout(context),
        kernel_(&device().kernel(tiles_cl, "solve_tiles", context.precision,
                                 fmt::format("-DNEAR={:d} -DWIDTH={}", slicing.near, launch.width),
                                 warp_lanes * most_warps(launch.width))),
        width_(launch.width),
        copy_pieces_(levels == context.sweep->all_levels() ? launch.copy_pieces : 1),
        tile_slices_(slicing.tile_slices),
        group_items_(warp_lanes * (device().has_warps() ? launch.group_warps : 1)),
        groups_(device().info().compute_units *
                std::max(1, std::min(launch.resident_warps, most_warps(launch.width)) * warp_lanes /
                                group_items_)),
        tickets_(device().allocate(2 * sizeof(std::uint32_t))) {
    Sliced sliced = slice(context, levels, slicing);
    positions_ = sliced.positions;
    tiles_ = static_cast<Index>(sliced.extents.size());
    legs_ = plan_legs(sliced.extents, context.sweep->rows(), copy_pieces_);
    slices_ = upload(sliced.slices);
    words_ = upload(sliced.words);
    keep_sources(std::move(sliced.sources));
  }

  [[nodiscard]] bool copies_vectors() const override { return copy_pieces_ > 1; }

  void enqueue(const DeviceBuffer& values, const Operands& operands,
               const DeviceBuffer& stamps) const override {
    const Index pieces = operands.stage_copies ? copy_pieces_ : 1;
    const Index batch = width_ * reserve_bundles(((bundles_of(operands.columns) - 1) / pieces) + 1,
                                                 *operands.queue);
    const Index rows = context().sweep->rows();
    const Leg whole{{0, tiles_}, {0, rows}, {0, rows}};
    const std::span legs = pieces > 1 && operands.columns == 1 ? legs_ : std::span(&whole, 1);

    state_.is_sound = false;
    for (Index first = 0; first < operands.columns; first += batch) {
      const Index columns = std::min(batch, operands.columns - first);
      const Index bundles = bundles_of(columns);
      for (const Leg& leg : legs) {
        if (pieces > 1) fetch_b(context(), operands, {first, first + columns}, leg.fetched);
        const Index tiles = leg.tiles.end - leg.tiles.first;
        const Index groups = std::min(groups_, tiles * bundles);
        operands.queue->launch(
            *kernel_, groups, group_items_,
            {slices_, words_, values, operands.device_b, operands.device_x, state_.copies, tickets_,
             state_.next_ticket, leg.tiles.first, tiles, tile_slices_, rows, positions_, first,
             columns, bundles, state_.parities, stamps});
        // Each work-group leaves on a ticket past the last.
        state_.next_ticket += (tiles * bundles) + groups;
        if (pieces > 1) return_x(context(), operands, {first, first + columns}, leg.returned);
      }
      state_.parities ^= static_cast<std::uint32_t>((std::uint64_t{1} << bundles) - 1);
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

  [[nodiscard]] Index bundles_of(Index columns) const { return (columns + width_ - 1) / width_; }

  /// Makes room for up to `wanted` bundles in one launch, and says for how many.
  Index reserve_bundles(Index wanted, Queue& queue) const {
    const std::size_t bundle_bytes = 2 * bytes_of(context().precision) * width_ * positions_;
    const auto bundles = static_cast<Index>(
        std::clamp<std::size_t>(std::min({max_copies_bytes / bundle_bytes,
                                          (std::size_t{1} << 30) / tiles_, max_launch_bundles}),
                                1, wanted));
    if (!state_.is_sound || state_.copies.bytes < bundles * bundle_bytes) {
      state_ = {.copies = device().allocate(bundles * bundle_bytes)};
      queue.fill(state_.copies, 0xff);
      queue.fill(tickets_, 0);
    }
    return bundles;
  }

  const Kernel* kernel_;
  Index width_;
  Index copy_pieces_;
  std::uint32_t tile_slices_;
  int group_items_;
  Index groups_;
  std::uint32_t positions_ = 0;
  Index tiles_ = 0;
  std::vector<Leg> legs_;
  DeviceBuffer tickets_;
  DeviceBuffer slices_;
  DeviceBuffer words_;
  mutable State state_;
};

Parameter widths(Index columns) {
  return {"width", {1, 2, 4}, columns > 1};
}

Parameter copy_pieces() {
  return {.name = "copy_pieces", .values = {1, 3, 6}, .is_searched = false, .is_raced = true};
}

SearchSpace flow_space(const Context& /*context*/, Index columns) {
  return {"gpu.flow",
          {widths(columns),
           copy_pieces(),
           {"resident_warps", {4, 8, 16, 32}},
           {"lane_entries", {2, 4, 8}},
           {"warps", {2, 4, 8, 16}},
           {"warp_slices", {1, 2, 4}}},
          {{{"width", columns > 1 ? 4 : 1},
            {"copy_pieces", 1},
            {"resident_warps", 32},
            {"lane_entries", 4},
            {"warps", 4},
            {"warp_slices", 1}}}};
}

std::unique_ptr<Layout> lay_out_flow(const Context& context, LevelRange levels,
                                     const Settings& settings) {
  const Launch launch{settings.at("width"), settings.at("warps"), settings.at("resident_warps"),
                      settings.at("copy_pieces")};
  const Slicing slicing{.ordering = {},
                        .lane_entries = settings.at("lane_entries"),
                        .tile_slices = launch.group_warps * settings.at("warp_slices")};
  return std::make_unique<TiledLayout>(context, levels, slicing, launch);
}

SearchSpace tiles_space(const Context& context, Index columns) {
  const Sweep& sweep = *context.sweep;
  const bool is_wide = sweep.rows() / 4096 > sweep.all_levels().end;
  const bool is_large = std::int64_t{columns} * sweep.rows() > (1 << 18);
  const auto start = [&](int band, int warps) -> Settings {
    return {{"width", columns > 1 ? 4 : 1},
            {"copy_pieces", is_large ? 3 : 1},
            {"band", band},
            {"cones", 1},
            {"lane_entries", 4},
            {"warps", warps}};
  };
  return {"gpu.tiles",
          {widths(columns),
           copy_pieces(),
           {"lane_entries", {2, 4, 8}},
           {"cones", {0, 1}},
           {"band", {1, 4, 8, 16}},
           {"warps", {8, 16, 32}}},
          {start(is_wide ? 4 : 16, 32), start(1, is_wide ? 8 : 32)}};
}

std::unique_ptr<Layout> lay_out_tiles(const Context& context, LevelRange levels,
                                      const Settings& settings) {
  const int width = settings.at("width");
  const Launch launch{.width = width,
                      .group_warps = std::min(settings.at("warps"), most_warps(width)),
                      .copy_pieces = settings.at("copy_pieces")};
  const Slicing slicing{.ordering = {settings.at("band"), settings.at("cones") != 0},
                        .lane_entries = settings.at("lane_entries"),
                        .tile_slices = launch.group_warps,
                        .near = true};
  return std::make_unique<TiledLayout>(context, levels, slicing, launch);
}

}  // namespace

extern const Variant gpu_flow{"gpu.flow", flow_space, lay_out_flow};
extern const Variant gpu_tiles{"gpu.tiles", tiles_space, lay_out_tiles};

}  // namespace sktune::triangular
