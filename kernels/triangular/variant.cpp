#include "kernels/triangular/variant.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace sktune::triangular {

extern const Variant cpu_reference, cpu_single, cpu_team, gpu_tiles, gpu_flow, gpu_levels;

namespace {

constexpr std::array table{&cpu_reference, &cpu_single, &cpu_team,
                           &gpu_tiles,     &gpu_flow,   &gpu_levels};

}  // namespace

std::vector<const Variant*> variants_for(const Context& context) {
  const Device* gpu = context.hardware->gpu.get();
  const bool has_gpu =
      gpu != nullptr && (gpu->info().has_f64 || context.precision == Precision::f32);
  std::vector<const Variant*> variants;
  for (const Variant* variant : table) {
    if (has_gpu || variant->name.starts_with("cpu.")) variants.push_back(variant);
  }
  return variants;
}

std::unique_ptr<Layout> lay_out(const Context& context, const Segment& segment) {
  const auto& [name, settings] = segment.choice;
  const auto variants = variants_for(context);
  const auto found = std::ranges::find(variants, name, &Variant::name);
  if (found == variants.end()) refuse_plan(fmt::format("there is no variant {} here", name));

  const std::vector<Parameter> parameters = (*found)->space(context, 1).parameters;
  const auto is_set = [&](const Parameter& parameter) {
    const auto setting = segment.choice.settings.find(parameter.name);
    return setting != segment.choice.settings.end() &&
           std::ranges::count(parameter.values, setting->second) != 0;
  };
  if (settings.size() != parameters.size() || !std::ranges::all_of(parameters, is_set)) {
    refuse_plan(fmt::format("{} doesn't take these settings here", name));
  }
  return (*found)->lay_out(context, segment.levels, settings);
}

}  // namespace sktune::triangular
