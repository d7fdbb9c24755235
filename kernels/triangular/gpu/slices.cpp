#include "kernels/triangular/gpu/slices.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <limits>

#include "kernels/triangular/gpu/links.h"

namespace sktune::triangular {
namespace {

/// A dependency through global memory takes about as long as so many steps within a tile.
constexpr int hop_steps = 5;

/// A tile had best start this many steps after another.
struct Lag {
  std::uint32_t tile;
  int steps;
};

/// Collects one tile's lags, without most of the repeats.
class LagSet {
 public:
  explicit LagSet(std::vector<Lag>& lags) : lags_(&lags) {}

  void add(Lag lag) {
    std::uint32_t& place = places_[lag.tile % places_.size()];
    if (place < lags_->size() && (*lags_)[place].tile == lag.tile) {
      (*lags_)[place].steps = std::max((*lags_)[place].steps, lag.steps);
    } else {
      place = lags_->size();
      lags_->push_back(lag);
    }
  }

 private:
  std::vector<Lag>* lags_;
  std::array<std::uint32_t, 1024> places_{};
};

/// Puts a barrier between each step and the next.
void chain(std::span<Slice> slices) {
  std::array<std::uint8_t, max_tile_steps + 1> warps{};
  for (const Slice& slice : slices) warps.at(slice.step) += slice.heads != 0 ? 1 : 0;
  for (Slice& slice : slices) {
    if (slice.heads == 0) break;
    const int step = slice.step;
    if (step > 0) slice.awaiting_warps = warps.at(step - 1) + warps.at(step);
    if (warps.at(step + 1) > 0) slice.finishing_warps = warps.at(step) + warps.at(step + 1);
  }
}

class Slicer {
 public:
  Slicer(const Context& context, LevelRange levels, const Slicing& slicing)
      : slicing_(slicing),
        placement_(context, levels, slicing),
        linker_(placement_),
        awaited_(placement_.threads.size(), 0),
        latest_(placement_.slices.size()),
        steps_(placement_.slices.size()),
        extents_(placement_.tiles()),
        lags_(slicing.ordering.band_levels > 1 ? placement_.tiles() : 0) {}

  Sliced slice() {
    std::ranges::transform(placement_.slices, steps_.begin(), &Slice::step);
    for_each_tile(&Slicer::measure);

    const std::vector<Index> tickets = ticket_order();
    std::uint64_t words = 0;
    for (const Index tile : tickets) {
      for (Slice& slice : placement_.slices_of(tile)) {
        slice.first_word = words;
        words +=
            (std::uint64_t{slice.depth} * slice.lanes) + (slice.rows() * (1 + slice.near_depth));
      }
    }
    if (words > std::numeric_limits<std::uint32_t>::max()) refuse_plan("its layout is too large");
    result_.words.resize(words);
    result_.sources.resize(words);
    for_each_tile(&Slicer::fill);

    result_.slices.reserve(placement_.slices.size());
    for (const Index tile : tickets) {
      std::ranges::copy(placement_.slices_of(tile), std::back_inserter(result_.slices));
      result_.extents.push_back(extents_[tile]);
    }
    result_.positions = placement_.threads.size();
    return std::move(result_);
  }

 private:
  void for_each_tile(void (Slicer::*pass)(std::size_t, std::vector<Link>&)) {
    placement_.for_tiles([&](std::size_t first, std::size_t end) {
      std::vector<Link> scratch;
      for (auto tile = first; tile < end; ++tile) (this->*pass)(tile, scratch);
    });
  }

  [[nodiscard]] std::uint32_t slice_of(std::uint32_t position) const {
    return placement_.threads[position] / warp_lanes;
  }
  [[nodiscard]] Index lanes_at(std::uint32_t position) const {
    return placement_.is_part(position) ? warp_lanes
                                        : placement_.lanes_for(placement_.rows[position]);
  }

  /// Finds each slice's shape, and what it waits for.
  void measure(std::size_t tile, std::vector<Link>& scratch) {
    const std::span slices = placement_.slices_of(tile);
    std::optional<LagSet> lags;
    if (!lags_.empty()) lags.emplace(lags_[tile]);
    std::uint32_t latest = no_entry;
    for (Slice& slice : slices) {
      std::int32_t own_latest = -1;
      for (auto position = slice.first_position; position < slice.first_position + slice.rows();
           ++position) {
        const auto [far, near] = linker_.links_of(position, tile, false, scratch);
        const std::size_t lanes = lanes_at(position);
        slice.depth = std::max<std::uint32_t>(slice.depth, (far.size() + lanes - 1) / lanes);
        slice.span = std::max<std::size_t>(slice.span, std::min(lanes, far.size()));
        slice.near_depth = std::max<std::size_t>(slice.near_depth, near.size());
        for (const auto [word, source] : far) {
          slice.has_earlier |= word >= earlier_mark;
          if (word >= earlier_mark) continue;
          note_wait(slice, tile, word, lags);
          if (!placement_.is_part(word)) own_latest = std::max<std::int32_t>(own_latest, word);
        }
      }
      slice.near_span = (slice.near_depth + round_entries - 1) / round_entries;
      // A slice with near entries alone waits, by way of them, for what the slices before it did.
      if (own_latest >= 0 || slice.near_depth == 0) latest = own_latest;
      latest_[&slice - placement_.slices.data()] = latest;
    }
    if (std::ranges::max(slices, {}, &Slice::near_depth).near_depth > 0) chain(slices);
  }

  void note_wait(const Slice& slice, std::size_t tile, std::uint32_t position,
                 std::optional<LagSet>& lags) {
    const std::atomic_ref awaited(awaited_[position]);
    if (awaited.load(std::memory_order_relaxed) == 0) awaited.store(1, std::memory_order_relaxed);
    if (!lags) return;
    const std::uint32_t other = slice_of(position);
    const std::uint32_t other_tile = other >> std::countr_zero<unsigned>(slicing_.tile_slices);
    if (other_tile == tile) return;
    lags->add({other_tile, std::max(1, hop_steps + steps_[other] - slice.step)});
  }

  /// The tiles of one band can form a long chain, in which most would only wait. Drawn in order of
  /// when they can start, the tiles on the device at any moment are those with work to do.
  [[nodiscard]] std::vector<Index> ticket_order() const {
    std::vector<Index> order = linker_.tile_order();
    if (lags_.empty()) return order;
    std::vector<std::uint64_t> starts(order.size(), 0);
    for (const Index tile : order) {
      for (const Lag& lag : lags_[tile]) {
        starts[tile] = std::max(starts[tile], starts[lag.tile] + lag.steps);
      }
    }
    return stable_order(starts);
  }

  void fill(std::size_t tile, std::vector<Link>& scratch) {
    const std::uint32_t first_thread = tile * slicing_.tile_slices * warp_lanes;
    Extent& extent = extents_[tile];
    for (Slice& slice : placement_.slices_of(tile)) {
      // The gate is the latest dependency of the slice's latest dependency.
      const std::uint32_t parent = latest_[&slice - placement_.slices.data()];
      if (parent != no_entry && slice.depth > 0) slice.gate = latest_[slice_of(parent)];

      const std::size_t rows = slice.rows();
      const std::size_t far_start = slice.first_word + rows;
      const std::size_t near_start = far_start + (std::size_t{slice.depth} * slice.lanes);
      const std::size_t end = near_start + (rows * slice.near_depth);
      std::fill(result_.words.data() + far_start, result_.words.data() + near_start, no_entry);
      std::fill(result_.words.data() + near_start, result_.words.data() + end, 0);
      std::fill(result_.sources.data() + far_start, result_.sources.data() + end, zero_source);

      for (std::uint32_t rank = 0; rank < rows; ++rank) {
        const std::uint32_t position = slice.first_position + rank;
        put(slice.first_word + rank, head_of(position));
        if (!placement_.is_part(position)) {
          const Index step = placement_.context->sweep->step_of(placement_.rows[position]);
          extent = {std::min(extent.first, step), std::max(extent.end, step + 1)};
        }
        const auto [far, near] = linker_.links_of(position, tile, true, scratch);
        const std::size_t lanes = lanes_at(position);
        // From the back, so that the latest entries share the last round and the first lanes.
        std::size_t layer = near_start + (placement_.threads[position] % warp_lanes);
        for (std::size_t taken = 0; taken < far.size(); ++taken) {
          const std::size_t lane = taken & (lanes - 1);
          if (lane == 0) layer -= slice.lanes;
          put(layer + lane, far[far.size() - 1 - taken]);
        }
        std::size_t place = near_start + rank;
        for (const auto [word, source] : near) {
          put(place, {1 + placement_.threads[word] - first_thread, source});
          place += rows;
        }
      }
    }
  }

  [[nodiscard]] Link head_of(std::uint32_t position) const {
    if (placement_.is_part(position)) return {part_mark | awaited_mark, one_source};
    const Index row = placement_.rows[position];
    return {row | (awaited_[position] != 0 ? awaited_mark : 0),
            reciprocal_source(*placement_.context->sweep, row)};
  }

  void put(std::size_t place, const Link& link) {
    result_.words[place] = link.word;
    result_.sources[place] = link.source;
  }

  Slicing slicing_;
  Placement placement_;
  Linker linker_;
  Buffer<std::uint8_t> awaited_;  ///< For each position.
  Buffer<std::uint32_t> latest_;  ///< For each slice: a position or `no_entry`.
  Buffer<std::uint8_t> steps_;    ///< For each slice.
  std::vector<Extent> extents_;
  std::vector<std::vector<Lag>> lags_;  ///< For each tile, unless tiles are in level order.
  Sliced result_;
};

}  // namespace

Sliced slice(const Context& context, LevelRange levels, const Slicing& slicing) {
  return Slicer(context, levels, slicing).slice();
}

}  // namespace sktune::triangular
