#include "kernels/triangular/gpu/slices.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "kernels/triangular/gpu/device_layout.h"

namespace sktune::triangular {
namespace {

constexpr Index near_lane_entries = 4;

/// An entry, and where its column's x is found.
struct Link {
  std::uint32_t word;
  Source source;
};

/// One row's entries, in the order in which they should become ready. The last `near` are near.
struct Links {
  std::vector<Link> all;
  Index near = 0;

  [[nodiscard]] Index far() const { return static_cast<Index>(all.size()) - near; }
};

class Slicer {
 public:
  Slicer(const Context& context, LevelRange levels, const Slicing& slicing)
      : context_(context),
        sweep_(*context.sweep),
        levels_(levels),
        slicing_(slicing),
        lane_shift_(std::countr_zero<unsigned>(slicing.lane_entries)),
        order_(sweep_.rows_by_band(levels, slicing.band_levels)),
        positions_(sweep_.rows()),
        local_places_(slicing.near ? order_.size() : 0) {}

  Sliced slice() {
    for (Index row = 0; levels_.first > 0 && row < sweep_.rows(); ++row) {
      positions_[row] = earlier_mark | row;
    }
    cut();
    result_.slices.resize(tiles() * slicing_.tile_slices);
    latest_.resize(result_.slices.size());
    for_each_tile([&](std::size_t tile, Links&) { pack(tile); });
    for_each_tile([&](std::size_t tile, Links& links) { measure(tile, links); });

    std::uint64_t words = 0;
    for (Slice& slice : result_.slices) {
      slice.first_word = words;
      words +=
          (std::uint64_t{slice.depth} * slice.lanes) + (rows_in(slice) * (1 + slice.near_depth));
    }
    if (words > std::numeric_limits<std::uint32_t>::max()) refuse_plan("its layout is too large");
    result_.words.resize(words);
    result_.sources.resize(words);
    for_each_tile([&](std::size_t tile, Links& links) { fill(tile, links); });
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::size_t tiles() const { return tile_offsets_.size() - 1; }
  static std::size_t rows_in(const Slice& slice) { return std::popcount(slice.heads); }
  std::span<Slice> slices_of(std::size_t tile) {
    return std::span(result_.slices).subspan(tile * slicing_.tile_slices, slicing_.tile_slices);
  }
  [[nodiscard]] std::span<const Index> rows_of(const Slice& slice) const {
    return std::span(order_).subspan(slice.first_position, rows_in(slice));
  }

  /// A power of two, so that rows in falling order of length fill a warp exactly.
  [[nodiscard]] Index lanes_for(Index row) const {
    const unsigned length = sweep_.dependencies(row).size();
    const unsigned wanted = (length + slicing_.lane_entries - 1) >> lane_shift_;
    return static_cast<Index>(std::bit_ceil(std::min<unsigned>(wanted, warp_lanes)));
  }

  template <class Body>
  void for_each_tile(const Body& body) {
    const std::int64_t grain = std::max(1, 128 / slicing_.tile_slices);
    context_.hardware->team.for_pieces(tiles(), grain, [&](std::size_t first, std::size_t end) {
      Links links;
      for (std::size_t tile = first; tile < end; ++tile) body(tile, links);
    });
  }

  /// Gives each tile as many rows as its slices and its steps can hold.
  void cut() {
    struct Use {
      std::size_t tile = 0;  // Counted from 1.
      Index lanes = 0;
    };
    std::vector<Use> uses(levels_.size());
    const int most_steps = slicing_.near ? max_tile_steps : slicing_.tile_slices;
    int slices = 0;
    int steps = 0;
    tile_offsets_ = {0};
    for (std::size_t position = 0; position < order_.size();) {
      Use& use = uses[sweep_.level(order_[position]) - levels_.first];
      const bool is_new_step = use.tile != tile_offsets_.size();
      const Index before = is_new_step ? 0 : use.lanes;
      const Index after = before + lanes_for(order_[position]);
      slices += ((after + warp_lanes - 1) / warp_lanes) - ((before + warp_lanes - 1) / warp_lanes);
      steps += is_new_step ? 1 : 0;
      if (slices > slicing_.tile_slices || steps > most_steps) {
        tile_offsets_.push_back(position);
        slices = steps = 0;
      } else {
        use = {tile_offsets_.size(), after};
        ++position;
      }
    }
    tile_offsets_.push_back(order_.size());
  }

  /// Sorts a tile's rows by level and falling length, and deals them to its slices.
  void pack(std::size_t tile) {
    const std::span rows(&order_[tile_offsets_[tile]],
                         tile_offsets_[tile + 1] - tile_offsets_[tile]);
    const std::vector<Index> unsorted(rows.begin(), rows.end());
    std::vector<std::uint64_t> keys;
    keys.reserve(rows.size());
    for (const Index row : rows) {
      const Index length = std::min(sweep_.dependencies(row).size(), 255);
      keys.push_back(static_cast<std::uint64_t>(sweep_.level(row)) << 8 | (255 - length));
    }
    const std::vector<Index> order = stable_order(keys);

    const std::span slices = slices_of(tile);
    int index = -1;
    int step = -1;
    for (std::size_t place = 0; place < rows.size(); ++place) {
      const Index row = rows[place] = unsorted[order[place]];
      const std::uint32_t position = tile_offsets_[tile] + place;
      const bool is_new_step = place == 0 || sweep_.level(row) != sweep_.level(rows[place - 1]);
      step += is_new_step ? 1 : 0;
      if (is_new_step || slices[index].lanes == warp_lanes) {
        slices[++index] = {.first_position = position,
                           .stamp_index = stamp_index(context_, sweep_.level(row)),
                           .step = static_cast<std::uint8_t>(step)};
      }
      Slice& slice = slices[index];
      if (slicing_.near) local_places_[position] = 1 + (index * warp_lanes) + rows_in(slice);
      slice.heads |= 1U << slice.lanes;
      slice.lanes += lanes_for(row);
      positions_[row] = position;
    }
    for (Slice& unused : slices.subspan(index + 1)) {
      unused = {.first_position = static_cast<std::uint32_t>(tile_offsets_[tile + 1])};
    }
  }

  /// Near entries that the row's lanes can't hold are polled like far ones.
  void link(Index row, std::size_t tile, bool in_order, Links& links) const {
    const EntryRange range = sweep_.dependencies(row);
    links.all.resize(range.size());
    const std::uint32_t first_near = slicing_.near ? tile_offsets_[tile] : earlier_mark;
    Index near = 0;
    for (Index rank = 0; rank < range.size(); ++rank) {
      const Index entry = sweep_.entry_at(range, rank);
      const std::uint32_t word = positions_[sweep_.column(entry)];
      links.all[rank] = {word, static_cast<Source>(entry)};
      near += word >= first_near && word < earlier_mark ? 1 : 0;
    }
    links.near = std::min(near, near_lane_entries * lanes_for(row));
    // Far entries that fit one round are polled together, in whatever order.
    const bool matters = near > 0 || range.size() > slicing_.round_entries * lanes_for(row);
    if (in_order && matters) {
      // As a signed number, an earlier segment's word comes first.
      std::ranges::sort(links.all, {},
                        [](const Link& link) { return static_cast<std::int32_t>(link.word); });
    }
  }

  /// Finds each slice's shape and its latest dependency outside the tile.
  void measure(std::size_t tile, Links& links) {
    const std::span slices = slices_of(tile);
    std::uint32_t latest = no_entry;
    for (Slice& slice : slices) {
      std::int64_t own_latest = -1;
      const std::uint32_t limit = slicing_.near ? tile_offsets_[tile] : earlier_mark;
      for (const Index row : rows_of(slice)) {
        link(row, tile, false, links);
        const Index lanes = lanes_for(row);
        slice.depth = std::max<std::uint32_t>(slice.depth, (links.far() + lanes - 1) / lanes);
        slice.span = std::max<int>(slice.span, std::min(lanes, links.far()));
        slice.near_depth = std::max<int>(slice.near_depth, links.near);
        for (const Link& link : links.all) {
          if (link.word < limit) own_latest = std::max<std::int64_t>(own_latest, link.word);
        }
      }
      slice.near_span = (slice.near_depth + near_lane_entries - 1) / near_lane_entries;
      // A slice with near entries alone waits, by way of them, for what the slices before it did.
      if (own_latest >= 0 || slice.near_depth == 0) latest = own_latest;
      latest_[&slice - result_.slices.data()] = latest;
    }
    if (std::ranges::max_element(slices, {}, &Slice::near_depth)->near_depth > 0) chain(slices);
  }

  /// Puts a barrier between each step and the next.
  static void chain(std::span<Slice> slices) {
    std::array<std::uint8_t, max_tile_steps + 1> warps{};
    for (const Slice& slice : slices) warps.at(slice.step) += slice.heads != 0 ? 1 : 0;
    for (Slice& slice : slices) {
      if (slice.heads == 0) break;
      const int step = slice.step;
      if (step > 0) slice.awaiting_warps = warps.at(step - 1) + warps.at(step);
      if (warps.at(step + 1) > 0) slice.finishing_warps = warps.at(step) + warps.at(step + 1);
    }
  }

  /// The latest dependency of a slice's latest dependency.
  [[nodiscard]] std::uint32_t gate_of(const Slice& slice) const {
    const std::uint32_t parent = latest_[&slice - result_.slices.data()];
    if (parent == no_entry || !slicing_.gate) return no_entry;
    const auto after = std::ranges::upper_bound(result_.slices, parent, {}, &Slice::first_position);
    return latest_[after - 1 - result_.slices.begin()];
  }

  void fill(std::size_t tile, Links& links) {
    for (Slice& slice : slices_of(tile)) {
      slice.gate = gate_of(slice);
      const std::size_t rows = rows_in(slice);
      const std::size_t far_size = std::size_t{slice.depth} * slice.lanes;
      const std::size_t far_start = slice.first_word + rows;
      const std::size_t near_start = far_start + far_size;
      std::fill_n(result_.words.data() + far_start, far_size, no_entry);
      std::fill_n(result_.words.data() + near_start, rows * slice.near_depth, 0);
      std::fill_n(result_.sources.data() + far_start, far_size + (rows * slice.near_depth),
                  zero_source);

      std::size_t rank = 0;
      std::size_t first_lane = 0;
      for (const Index row : rows_of(slice)) {
        put(slice.first_word + rank,
            {static_cast<std::uint32_t>(row), reciprocal_source(sweep_, row)});
        link(row, tile, true, links);
        const Index lanes = lanes_for(row);
        // From the back, so that the latest entries share the last round and the first lanes.
        std::size_t layer = far_start + far_size - slice.lanes + first_lane;
        for (Index taken = 0; taken < links.far(); ++taken) {
          const Index lane = taken & (lanes - 1);
          if (lane == 0 && taken > 0) layer -= slice.lanes;
          put(layer + lane, links.all[links.far() - 1 - taken]);
        }
        for (Index near = 0; near < links.near; ++near) {
          const Link& link = links.all[links.far() + near];
          put(near_start + (near * rows) + rank, {local_places_[link.word], link.source});
        }
        ++rank;
        first_lane += lanes;
      }
    }
  }

  void put(std::size_t place, const Link& link) {
    result_.words[place] = link.word;
    result_.sources[place] = link.source;
  }

  const Context& context_;
  const Sweep& sweep_;
  LevelRange levels_;
  Slicing slicing_;
  int lane_shift_;
  Buffer<Index> order_;                 ///< The row at each position.
  Buffer<std::uint32_t> positions_;     ///< For each row, the word by which others name it.
  Buffer<std::uint16_t> local_places_;  ///< For each position.
  Buffer<std::uint32_t> latest_;        ///< For each slice, a position or `no_entry`.
  std::vector<std::size_t> tile_offsets_;
  Sliced result_;
};

}  // namespace

Sliced slice(const Context& context, LevelRange levels, const Slicing& slicing) {
  return Slicer(context, levels, slicing).slice();
}

}  // namespace sktune::triangular
