// A product with values and vectors of the tuner's own, so that any pattern can be tuned.
#pragma once

#include "kernels/product/variant.h"

namespace sktune::product {

std::unique_ptr<Problem> make_problem(const Context& context, Index columns);

}  // namespace sktune::product
