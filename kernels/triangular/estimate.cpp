#include "kernels/triangular/estimate.h"

#include <algorithm>

namespace sktune::triangular {

Choice estimate_choice(const Context& context, Index columns) {
  const auto variants = variants_for(context);
  const Variant* single = *std::ranges::find(variants, "cpu.single", &Variant::name);
  return {"cpu.single", single->space(context, columns).starts.front()};
}

}  // namespace sktune::triangular
