// A client's values on a shared triangle.
#pragma once

#include <memory>

#include "server/engine/services.h"

namespace sktune {

std::shared_ptr<Handle> make_handle(Services& services, MatrixInput matrix,
                                    const TriangleOptions& options);

}  // namespace sktune
