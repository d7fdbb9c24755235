// A batch with values and vectors of the tuner's own, so that any shape can be tuned.
#pragma once

#include "kernels/tridiagonal/variant.h"

namespace sktune::tridiagonal {

std::unique_ptr<Problem> make_problem(const Context& context, Index columns);

}  // namespace sktune::tridiagonal
