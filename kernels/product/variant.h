// What a way of computing y = alpha A x + beta y provides. In its `Operands`, b is that x and x is
// that y. A product has one level, so its plan is one choice.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "kernels/product/storage.h"
#include "kernels/variant_table.h"

namespace sktune::product {

/// What is to be multiplied, and on what.
struct Context {
  std::shared_ptr<const Pattern> pattern;
  Precision precision = Precision::f64;
  Hardware* hardware = nullptr;
  Storage storage = Storage::automatic;
  int sorting_window = 1;  ///< Where the search of sliced ELLPACK starts: see `choose_window`.
};

using Variant = VariantOf<Context>;

/// The variants that can run in this context and keep to its storage.
std::vector<const Variant*> variants_for(const Context& context);

/// Checks the segment's variant and settings first, since a plan may come from a file. The serial
/// reference is accepted whatever the storage.
std::unique_ptr<Layout> lay_out(const Context& context, const Segment& segment);

Index longest_row(const Pattern& pattern);

/// Whether so many places, padding included, are a fair price for a pattern's entries.
bool is_fair_padding(const Pattern& pattern, std::int64_t places);
/// Throws BAD_PLAN if they are not.
void check_padding(const Pattern& pattern, std::int64_t places, std::string_view storage);

}  // namespace sktune::product
