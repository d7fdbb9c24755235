// ELLPACK-R: every row padded to the longest, stored column after column, beside the rows' lengths.
#pragma once

#include "kernels/packing.h"
#include "kernels/product/variant.h"

namespace sktune::product {

/// A row's entry of some rank is at `rank * stride + row`.
struct Ellpack {
  Index stride = 0;
  Buffer<Index> lengths;
  Buffer<Index> columns;
  Buffer<Source> sources;
};

std::int64_t ellpack_places(const Pattern& pattern);

/// Throws BAD_PLAN where padding would blow up.
Ellpack make_ellpack(const Context& context);

}  // namespace sktune::product
