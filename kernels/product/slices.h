// Sliced ELLPACK, with indices as narrow as each slice allows.
//
// A slice is 32 rows, one to a lane, and each of its steps gives every lane at most one entry. A
// lane's column is the step's base plus an offset, which takes 32 bits, 16 bits or none at all:
// where the rows are shifted copies of each other, as on a grid, the offset is the lane's number.
// A product is bound by memory, so in fp64 that is 8.25 bytes an entry against CSR's 12.
//
// A lane without an entry has the value 0 and some valid column, whose x the mask keeps out.
#pragma once

#include <cstdint>

#include "kernels/packing.h"
#include "kernels/product/variant.h"

namespace sktune::product {

inline constexpr Index slice_lanes = 32;

/// Its number is also how many 16-bit words an offset takes.
enum class Form : std::uint8_t { diagonal, narrow, wide };

/// product.cl reads these two as they lie.
struct Slice {
  std::uint32_t first_step = 0;
  std::uint32_t steps = 0;
  std::uint32_t first_offset = 0;  ///< In units of `slice_lanes` words.
  std::uint32_t form = 0;
};

struct Step {
  Index base = 0;
  std::uint32_t mask = 0;  ///< A bit for each lane that has an entry.
};

struct Sliced {
  Buffer<Index> rows;  ///< Of each lane in turn. Empty if they are in the matrix's order.
  Buffer<Slice> slices;
  Buffer<Step> steps;
  Buffer<std::uint16_t> offsets;
  Buffer<Source> sources;  ///< `slice_lanes` for each step.
};

/// Rows are sorted by length within windows of so many. That saves padding and costs locality.
Parameter sorting_windows();

/// The narrowest window that leaves little padding, and the places that the slices then have.
struct WindowChoice {
  int window = 1;
  std::int64_t places = 0;
};
WindowChoice choose_window(const Context& context);

/// Throws BAD_PLAN where padding would blow up.
Sliced make_slices(const Context& context, Index window);

}  // namespace sktune::product
