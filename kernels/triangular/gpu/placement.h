// Which tile, slice and lanes each row gets. slices.h explains the words.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "kernels/triangular/gpu/slices.h"

namespace sktune::triangular {

struct Placement {
  Placement(const Context& context, LevelRange levels, const Slicing& slicing);

  [[nodiscard]] std::size_t tiles() const { return slices.size() / slicing.tile_slices; }
  [[nodiscard]] std::span<Slice> slices_of(std::size_t tile) {
    return std::span(slices).subspan(tile * slicing.tile_slices, slicing.tile_slices);
  }
  [[nodiscard]] std::uint32_t first_position(std::size_t tile) const {
    return slices[tile * slicing.tile_slices].first_position;
  }
  [[nodiscard]] bool is_part(std::uint32_t position) const { return position >= rows.size(); }

  /// A power of two, so that rows in falling order of length fill a warp exactly.
  [[nodiscard]] Index lanes_for(Index row) const {
    const unsigned length = context->sweep->dependencies(row).size();
    const unsigned wanted =
        (length + slicing.lane_entries - 1) >> std::countr_zero<unsigned>(slicing.lane_entries);
    return static_cast<Index>(std::bit_ceil(std::min<unsigned>(wanted, warp_lanes)));
  }

  /// Calls `body(first, end)` on ranges of the tiles that there are now, in parallel.
  void for_tiles(const std::function<void(std::int64_t, std::int64_t)>& body) const;

  /// Gives a part the next position and a slice of its own, in a tile of parts alone.
  std::uint32_t add_part(bool starts_tile);

  const Context* context;
  Slicing slicing;
  Buffer<Index> rows;             ///< At each position. Parts have the positions after these.
  Buffer<std::uint32_t> words;    ///< For each row of the matrix, the word that names it.
  Buffer<std::uint32_t> threads;  ///< For each position: its slice times 32, plus its first lane.
  Buffer<Slice> slices;
};

}  // namespace sktune::triangular
