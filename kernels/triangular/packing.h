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

/// Redirects sources from the pattern's entries to the context's `places`, if it has any.
inline void relocate(std::span<Source> sources, const Context& context) {
  if (!context.places) return;
  const Buffer<Index>& places = *context.places;
  context.hardware->team.for_pieces(std::ssize(sources), 1 << 15, [&](auto first, auto end) {
    for (Source& source : sources.subspan(first, end - first)) {
      if (source < minus_one_source) {
        source = places[source];
      } else if (source < reciprocal_mark) {
        source = context.derived_place + (source - minus_one_source);
      } else {
        source = context.derived_place + 3 +
                 context.sweep->column(static_cast<Index>(source - reciprocal_mark));
      }
    }
  });
}

/// The values in the pattern's order, which are put into `copy` unless they already are.
inline const ValueArray& in_order(const ValueArray& values, const Context& context,
                                  ValueArray& copy) {
  return context.places ? copy = gather(values, *context.places, context.hardware->team) : values;
}

}  // namespace sktune::triangular
