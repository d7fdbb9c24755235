// Packs some levels of a triangle for tiles.cl.
//
// The rows are put in an order that respects their dependencies (ordering.h) and cut into tiles,
// one work-group's job each. A tile's rows are packed into slices, one warp's job each: rows of one
// level, with 1 to 32 lanes for a row. The levels of a tile are its steps. A row's position is its
// place in this packing.
//
// A row too long for one warp to poll at once gives its older entries to "parts": made-up rows,
// without b or x, that other warps sum ahead of time.
//
// A slice's words and values lie side by side, from `first_word` on:
//   - for each row: its number or `part_mark`, with `awaited_mark` if anything polls it; and
//     1/diagonal;
//   - `depth` far entries for each lane, lane after lane: a position, or `earlier_mark` with the
//     number of a row that an earlier segment solved, or `no_entry`;
//   - `near_depth` near entries for each row, row after row: a place in the tile's local memory.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>

#include "kernels/triangular/ordering.h"
#include "kernels/triangular/packing.h"

namespace sktune::triangular {

inline constexpr int warp_lanes = 32;
/// A lane polls so many far entries at once, and holds so many near ones.
inline constexpr int round_entries = 4;
inline constexpr int max_tile_steps = 16;
inline constexpr std::uint32_t no_entry = 0xffffffff;
inline constexpr std::uint32_t earlier_mark = 0x80000000;
inline constexpr std::uint32_t awaited_mark = 0x80000000;
inline constexpr std::uint32_t part_mark = 0x40000000;

struct Slice {
  std::uint32_t first_position = 0;
  std::uint32_t first_word = 0;
  std::uint32_t heads = 0;  ///< A bit for each lane that begins a row. 0 in an unused slice.
  std::uint32_t depth = 0;
  std::uint32_t gate = no_entry;  ///< A position that is ready a little before the far entries.
  std::uint32_t stamp_index = 0;
  std::uint8_t lanes = 0;
  std::uint8_t span = 0;  ///< The most lanes that one row's far entries take.
  std::uint8_t near_depth = 0;
  std::uint8_t near_span = 0;
  std::uint8_t step = 0;
  std::uint8_t awaiting_warps = 0;  ///< At the barriers before and after this step; 0 for none.
  std::uint8_t finishing_warps = 0;
  bool has_earlier = false;

  [[nodiscard]] std::uint32_t rows() const { return std::popcount(heads); }
};
static_assert(sizeof(Slice) == 32);

struct Slicing {
  Ordering ordering;
  int lane_entries = 4;  ///< A row gets enough lanes for each to hold about this many entries.
  int tile_slices = 8;   ///< A power of two. With `near`, 32 at most.
  bool near = false;     ///< Whether dependencies within a tile go through local memory.
};

/// From `first` up to, but not including, `end`. The default is empty, and grows by min and max.
struct Extent {
  Index first = std::numeric_limits<Index>::max();
  Index end = 0;
};

struct Sliced {
  Buffer<Slice> slices;  ///< `tile_slices` for each tile, and tiles in the order of their tickets.
  Buffer<std::uint32_t> words;
  Buffer<Source> sources;
  std::vector<Extent> extents;  ///< For each tile, the steps of substitution that its rows span.
  std::uint32_t positions = 0;
};

Sliced slice(const Context& context, LevelRange levels, const Slicing& slicing);

}  // namespace sktune::triangular
