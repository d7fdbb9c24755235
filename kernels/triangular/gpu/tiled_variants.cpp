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

/// Bundles of columns share a launch, since most matrices leave the device room for them. Each
/// takes two copies of x.
constexpr std::size_t max_launch_bundles = 32;
constexpr std::size_t max_copies_bytes = std::size_t{1} << 29;

struct Launch {
  int width = 1;  ///< Right-hand sides in a bundle.
  int group_warps = 8;
  int resident_warps = 32;  ///< For each compute unit. More hide more latency, but also poll more.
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
        tile_slices_(slicing.tile_slices),
        group_items_(warp_lanes * (device().has_warps() ? launch.group_warps : 1)),
        groups_(device().info().compute_units *
                std::max(1, std::min(launch.resident_warps, most_warps(launch.width)) * warp_lanes /
                                group_items_)),
        tickets_(device().allocate(2 * sizeof(std::uint32_t))) {
    Sliced sliced = slice(context, levels, slicing);
    positions_ = sliced.positions;
    tiles_ = sliced.slices.size() / tile_slices_;
    slices_ = upload(sliced.slices);
    words_ = upload(sliced.words);
    keep_sources(std::move(sliced.sources));
  }

  void enqueue(const DeviceBuffer& values, const Operands& operands,
               const DeviceBuffer& stamps) const override {
    const std::size_t bundle_bytes = 2 * bytes_of(context().precision) * width_ * positions_;
    const auto launch_bundles = static_cast<Index>(
        std::clamp<std::size_t>(std::min({max_copies_bytes / bundle_bytes,
                                          (std::size_t{1} << 31) / tiles_, max_launch_bundles}),
                                1, bundles_of(operands.columns)));
    Queue& queue = *operands.queue;
    if (!state_.is_sound || state_.copies.bytes < launch_bundles * bundle_bytes) {
      state_ = {.copies = device().allocate(launch_bundles * bundle_bytes)};
      queue.fill(state_.copies, 0xff);
      queue.fill(tickets_, 0);
    }
    state_.is_sound = false;
    for (Index first = 0; first < operands.columns; first += launch_bundles * width_) {
      const Index columns = std::min(launch_bundles * width_, operands.columns - first);
      const Index bundles = bundles_of(columns);
      const std::uint32_t jobs = tiles_ * bundles;
      const std::uint32_t groups = std::min(groups_, jobs);
      queue.launch(*kernel_, groups, group_items_,
                   {slices_, words_, values, operands.device_b, operands.device_x, state_.copies,
                    tickets_, state_.next_ticket, tiles_, tile_slices_, context().sweep->rows(),
                    positions_, first, columns, bundles, state_.parities, stamps});
      state_.next_ticket += jobs + groups;  // Each work-group leaves on a ticket past the last.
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

  const Kernel* kernel_;
  Index width_;
  std::uint32_t tile_slices_;
  int group_items_;
  std::uint32_t groups_;
  std::uint32_t positions_ = 0;
  std::uint32_t tiles_ = 0;
  DeviceBuffer tickets_;
  DeviceBuffer slices_;
  DeviceBuffer words_;
  mutable State state_;
};

Parameter widths(Index columns) {
  return {"width", {1, 2, 4}, columns > 1};
}

SearchSpace flow_space(const Context& /*context*/, Index columns) {
  return {"gpu.flow",
          {widths(columns),
           {"resident_warps", {4, 8, 16, 32}},
           {"lane_entries", {2, 4, 8}},
           {"warps", {2, 4, 8, 16}},
           {"warp_slices", {1, 2, 4}}},
          {{{"width", columns > 1 ? 4 : 1},
            {"resident_warps", 32},
            {"lane_entries", 4},
            {"warps", 4},
            {"warp_slices", 1}}}};
}

std::unique_ptr<Layout> lay_out_flow(const Context& context, LevelRange levels,
                                     const Settings& settings) {
  const Launch launch{settings.at("width"), settings.at("warps"), settings.at("resident_warps")};
  const Slicing slicing{.ordering = {},
                        .lane_entries = settings.at("lane_entries"),
                        .tile_slices = launch.group_warps * settings.at("warp_slices")};
  return std::make_unique<TiledLayout>(context, levels, slicing, launch);
}

SearchSpace tiles_space(const Context& /*context*/, Index columns) {
  const auto start = [&](int band, int cones) -> Settings {
    return {{"width", columns > 1 ? 2 : 1},
            {"band", band},
            {"cones", cones},
            {"lane_entries", 4},
            {"warps", 32}};
  };
  return {"gpu.tiles",
          {widths(columns),
           {"warps", {8, 16, 32}},
           {"band", {1, 4, 8, 16}},
           {"lane_entries", {2, 4, 8}},
           {"cones", {0, 1}}},
          {start(16, 0), start(16, 1), start(1, 0)}};
}

std::unique_ptr<Layout> lay_out_tiles(const Context& context, LevelRange levels,
                                      const Settings& settings) {
  const int width = settings.at("width");
  const Launch launch{width, std::min(settings.at("warps"), most_warps(width))};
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
