// What a way of solving some levels of a triangle provides.
#pragma once

#include <memory>
#include <vector>

#include "kernels/triangular/sweep.h"
#include "kernels/variant_table.h"

namespace sktune::triangular {

/// What is to be solved, and on what.
struct Context {
  std::shared_ptr<const Sweep> sweep;
  Precision precision = Precision::f64;
  Hardware* hardware = nullptr;
  Index trace_group_size = 0;  ///< Above 0, stages note when each group of so many levels ends.
  /// Where each entry is among the values that will be bound, if they are not in the pattern's
  /// order. An LU's layouts so take theirs straight from its panels.
  std::shared_ptr<const Buffer<Index>> places = nullptr;
  /// With `places`: where those values go on with -1, 0, 1 and each row's 1/diagonal, all of them
  /// normal numbers. Packing is then a plain gather, with no branch to mispredict.
  Index derived_place = 0;
  /// New values come with nearly every solve, so a plan's time includes taking them.
  bool values_change = false;

  [[nodiscard]] Index trace_groups() const {
    return trace_group_size == 0 ? 0 : ((sweep->all_levels().end - 1) / trace_group_size) + 1;
  }
};

using sktune::Operands;
using Variant = VariantOf<Context>;

/// The variants that can run in this context, the serial reference first.
std::vector<const Variant*> variants_for(const Context& context);

/// Checks the segment's variant and settings first, since a plan may come from a file.
std::unique_ptr<Layout> lay_out(const Context& context, const Segment& segment);

}  // namespace sktune::triangular
