// A client's preconditioner, which applies the inverse of M.
#pragma once

#include <memory>

#include "server/engine/services.h"

namespace sktune {

std::shared_ptr<Handle> make_handle(Services& services, MatrixInput matrix,
                                    const PreconditionerOptions& options);

}  // namespace sktune
