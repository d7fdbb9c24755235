// A general square matrix that is solved by its LU factors.
#pragma once

#include <memory>

#include "server/engine/services.h"

namespace sktune {

std::shared_ptr<Handle> make_handle(Services& services, MatrixInput matrix,
                                    const LuOptions& options);

}  // namespace sktune
