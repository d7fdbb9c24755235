// A choice of variant from the pattern alone, to serve with until tuning is done.
#pragma once

#include "kernels/triangular/variant.h"

namespace sktune::triangular {

/// For vectors in host memory.
Choice estimate_choice(const Context& context, Index columns);

}  // namespace sktune::triangular
