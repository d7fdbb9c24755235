// What is done with any operation's table of variants. Its `Context` says what is to be computed,
// and has a `precision` and a `hardware`.
#pragma once

#include <algorithm>
#include <memory>
#include <string_view>
#include <vector>

#include "kernels/hardware.h"
#include "kernels/operation.h"
#include "kernels/stage.h"

namespace sktune {

template <class Context>
struct VariantOf {
  std::string_view name;
  /// Its parameters and starts for `columns` right-hand sides. Every setting of a plan must be
  /// among the parameters' values, which therefore don't depend on `columns`.
  SearchSpace (*space)(const Context& context, Index columns);
  /// Throws BAD_PLAN to decline.
  std::unique_ptr<Layout> (*lay_out)(const Context& context, LevelRange levels,
                                     const Settings& settings);
};

template <class Context>
using Variants = std::vector<const VariantOf<Context>*>;

/// Those of the variants that have a device to run on.
template <class Context>
Variants<Context> runnable(Variants<Context> variants, const Context& context) {
  const Device* gpu = context.hardware->gpu.get();
  if (gpu == nullptr || (!gpu->info().has_f64 && context.precision == Precision::f64)) {
    std::erase_if(variants, [](const auto* variant) { return variant->name.starts_with("gpu."); });
  }
  return variants;
}

template <class Context>
std::vector<SearchSpace> spaces_of(const Variants<Context>& variants, const Context& context,
                                   Index columns) {
  std::vector<SearchSpace> spaces;
  for (const auto* variant : variants) spaces.push_back(variant->space(context, columns));
  return spaces;
}

/// Throws BAD_PLAN unless the choice gives each parameter one of its values, and sets nothing else.
void check_settings(const Choice& choice, const std::vector<Parameter>& parameters);

/// Checks the segment's variant and settings first, since a plan may come from a file.
template <class Context>
std::unique_ptr<Layout> lay_out_checked(const Variants<Context>& variants, const Context& context,
                                        const Segment& segment) {
  const auto& [name, settings] = segment.choice;
  const auto found = std::ranges::find(variants, name, &VariantOf<Context>::name);
  if (found == variants.end()) refuse_plan("there is no variant " + name + " here");
  check_settings(segment.choice, (*found)->space(context, 1).parameters);
  return (*found)->lay_out(context, segment.levels, settings);
}

/// The values of a parameter for threads: the powers of two from `least`, and the whole team.
std::vector<int> thread_counts(const Team& team, int least);

}  // namespace sktune
