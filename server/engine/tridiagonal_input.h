// Reads a client's matrix as a batch of tridiagonal systems.
#pragma once

#include "kernels/tridiagonal/batch.h"
#include "server/engine/engine.h"

namespace sktune {

/// Throws NOT_SQUARE, TOO_LARGE or BAD_SHAPE.
tridiagonal::Shape shape_of(const MatrixInput& matrix, const TridiagonalOptions& options);

/// Where a matrix's values go among the three diagonals. Throws NOT_TRIDIAGONAL.
ValueOrder order_of(MatrixInput& matrix, const tridiagonal::Shape& shape);

}  // namespace sktune
