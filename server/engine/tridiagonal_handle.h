// A client's tridiagonal system, or a batch of them.
#pragma once

#include <memory>

#include "server/engine/services.h"

namespace sktune {

/// `matrix` is a sparse one, or else it has no indices and its values are the lower diagonals, the
/// diagonals and the upper diagonals, each laid out like b. A system's first lower and last upper
/// entries are ignored. `update_values` takes either form.
std::shared_ptr<Handle> make_handle(Services& services, MatrixInput matrix,
                                    const TridiagonalOptions& options);

}  // namespace sktune
