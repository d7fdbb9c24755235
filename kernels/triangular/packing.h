// What the variants that store rows in an order of their own have in common.
#pragma once

#include "kernels/packing.h"
#include "kernels/triangular/variant.h"

namespace sktune::triangular {

/// The source of the factor that finishes a row.
inline Source reciprocal_source(const Sweep& sweep, Index row) {
  const Index pivot = sweep.pivot(row);
  return pivot == Sweep::no_entry ? one_source : reciprocal_mark | static_cast<Source>(pivot);
}

}  // namespace sktune::triangular
