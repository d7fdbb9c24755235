// A client's values on a shared triangle.
#pragma once

#include <memory>

#include "server/engine/triangle.h"

namespace sktune {

std::shared_ptr<Handle> make_triangle_handle(Services& services, TriangleCache& triangles,
                                             MatrixInput matrix, const TriangleOptions& options);

}  // namespace sktune
