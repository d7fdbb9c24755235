#include "kernels/triangular/variant.h"

#include <array>

namespace sktune::triangular {

extern const Variant cpu_reference, cpu_single, cpu_team, gpu_tiles, gpu_flow, gpu_wide, gpu_levels;

namespace {

constexpr std::array table{&cpu_reference, &cpu_single, &cpu_team,  &gpu_tiles,
                           &gpu_flow,      &gpu_wide,   &gpu_levels};

}  // namespace

std::vector<const Variant*> variants_for(const Context& context) {
  return runnable(std::vector(table.begin(), table.end()), context);
}

std::unique_ptr<Layout> lay_out(const Context& context, const Segment& segment) {
  return lay_out_checked(variants_for(context), context, segment);
}

}  // namespace sktune::triangular
