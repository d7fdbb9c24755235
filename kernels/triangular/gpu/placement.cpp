#include "kernels/triangular/gpu/placement.h"

#include "kernels/triangular/gpu/device_layout.h"

namespace sktune::triangular {
namespace {

constexpr std::size_t max_slices = (std::size_t{1} << 32) / warp_lanes;

/// Gives each tile as many rows as its slices and its steps can hold. Returns where tiles begin,
/// and where the last ends.
std::vector<std::size_t> cut(const Placement& placement, LevelRange levels) {
  struct Use {
    std::size_t tile = 0;  // Counted from 1.
    Index lanes = 0;
  };
  const Slicing& slicing = placement.slicing;
  std::vector<Use> uses(levels.size());
  const int most_steps = slicing.near ? max_tile_steps : slicing.tile_slices;
  int slices = 0;
  int steps = 0;
  std::vector<std::size_t> starts{0};
  for (std::size_t position = 0; position < placement.rows.size();) {
    const Index row = placement.rows[position];
    Use& use = uses[placement.context->sweep->level(row) - levels.first];
    const bool is_new_step = use.tile != starts.size();
    const Index before = is_new_step ? 0 : use.lanes;
    const Index after = before + placement.lanes_for(row);
    slices += ((after + warp_lanes - 1) / warp_lanes) - ((before + warp_lanes - 1) / warp_lanes);
    steps += is_new_step ? 1 : 0;
    if (slices > slicing.tile_slices || steps > most_steps) {
      starts.push_back(position);
      slices = steps = 0;
    } else {
      use = {starts.size(), after};
      ++position;
    }
  }
  starts.push_back(placement.rows.size());
  return starts;
}

/// Sorts a tile's rows by level and falling length, and deals them to its slices.
void pack(Placement& placement, std::size_t tile, std::uint32_t first, std::uint32_t end) {
  const Sweep& sweep = *placement.context->sweep;
  const std::span rows = std::span(placement.rows).subspan(first, end - first);
  const std::vector<Index> unsorted(rows.begin(), rows.end());
  std::vector<std::uint64_t> keys;
  keys.reserve(rows.size());
  for (const Index row : rows) {
    const Index size = std::min(sweep.dependencies(row).size(), 223) + placement.lanes_for(row);
    keys.push_back(static_cast<std::uint64_t>(sweep.level(row)) << 8 | (255 - size));
  }
  const std::vector<Index> order = stable_order(keys);

  std::ranges::fill(placement.slices_of(tile), Slice());
  std::size_t index = (tile * placement.slicing.tile_slices) - 1;
  int step = -1;
  for (std::uint32_t place = 0; place < rows.size(); ++place) {
    const Index row = rows[place] = unsorted[order[place]];
    const bool is_new_step = place == 0 || sweep.level(row) != sweep.level(rows[place - 1]);
    step += is_new_step ? 1 : 0;
    if (is_new_step || placement.slices[index].lanes == warp_lanes) {
      placement.slices[++index] = {.first_position = first + place,
                                   .stamp_index = stamp_index(*placement.context, sweep.level(row)),
                                   .step = static_cast<std::uint8_t>(step)};
    }
    Slice& slice = placement.slices[index];
    placement.words[row] = first + place;
    placement.threads[first + place] = (index * warp_lanes) + slice.lanes;
    slice.heads |= 1U << slice.lanes;
    slice.lanes += placement.lanes_for(row);
  }
}

}  // namespace

Placement::Placement(const Context& context, LevelRange levels, const Slicing& slicing)
    : context(&context),
      slicing(slicing),
      rows(order_rows(context, levels, slicing.ordering)),
      words(context.sweep->rows()),
      threads(rows.size()) {
  for (Index row = 0; levels.first > 0 && row < context.sweep->rows(); ++row) {
    words[row] = earlier_mark | row;
  }
  const std::vector<std::size_t> starts = cut(*this, levels);
  const std::size_t slice_count = (starts.size() - 1) * slicing.tile_slices;
  if (slice_count > max_slices) refuse_plan("its layout is too large");
  slices.resize(slice_count);
  for_tiles([&](std::size_t first, std::size_t end) {
    for (auto tile = first; tile < end; ++tile) pack(*this, tile, starts[tile], starts[tile + 1]);
  });
}

void Placement::for_tiles(const std::function<void(std::int64_t, std::int64_t)>& body) const {
  const auto count = static_cast<std::int64_t>(tiles());
  context->hardware->team.for_pieces(
      count, std::max<std::int64_t>({1, 128 / slicing.tile_slices, count / 256}), body);
}

std::uint32_t Placement::add_part(bool starts_tile) {
  const std::size_t index = starts_tile ? slices.size() : (threads.back() / warp_lanes) + 1;
  if (index + slicing.tile_slices > max_slices) refuse_plan("its layout is too large");
  if (starts_tile) slices.resize(index + slicing.tile_slices, Slice());
  const auto position = static_cast<std::uint32_t>(threads.size());
  slices[index] = {.first_position = position, .heads = 1, .lanes = warp_lanes};
  threads.push_back(index * warp_lanes);
  return position;
}

}  // namespace sktune::triangular
