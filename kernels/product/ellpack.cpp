#include "kernels/product/ellpack.h"

namespace sktune::product {
namespace {

/// A warp's loads then begin on a cache line.
Index stride_of(const Pattern& pattern) {
  return (pattern.rows + 31) / 32 * 32;
}

}  // namespace

std::int64_t ellpack_places(const Pattern& pattern) {
  return std::int64_t{stride_of(pattern)} * longest_row(pattern);
}

Ellpack make_ellpack(const Context& context) {
  const Pattern& pattern = *context.pattern;
  const std::int64_t places = ellpack_places(pattern);
  check_padding(pattern, places, "ELLPACK-R");
  const Index stride = stride_of(pattern);
  Ellpack ellpack{stride, Buffer<Index>(stride), Buffer<Index>(places), Buffer<Source>(places)};
  context.hardware->team.for_pieces(stride, 256, [&](Index first, Index end) {
    for (Index row = first; row < end; ++row) {
      ellpack.lengths[row] = row < pattern.rows ? static_cast<Index>(pattern.row(row).size()) : 0;
    }
    for (Index rank = 0; rank < places / stride; ++rank) {
      for (Index row = first; row < end; ++row) {
        const bool is_entry = rank < ellpack.lengths[row];
        const Index entry = is_entry ? pattern.row_offsets[row] + rank : 0;
        ellpack.columns[(rank * stride) + row] = pattern.column_indices[entry];
        ellpack.sources[(rank * stride) + row] = is_entry ? entry : zero_source;
      }
    }
  });
  return ellpack;
}

}  // namespace sktune::product
