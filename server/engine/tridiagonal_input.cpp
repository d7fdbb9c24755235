#include "server/engine/tridiagonal_input.h"

#include <fmt/format.h>

#include <algorithm>

#include "server/engine/checks.h"

namespace sktune {

using tridiagonal::Shape;

Shape shape_of(const MatrixInput& matrix, const TridiagonalOptions& options) {
  check_square(matrix.rows, matrix.columns, "a tridiagonal solve");
  check_shape(matrix.rows, matrix.columns, 3 * std::clamp<std::int64_t>(matrix.rows, 0, max_rows));
  const std::int64_t systems = options.systems;
  if (systems < 0 || (matrix.rows > 0 && (systems == 0 || matrix.rows % systems != 0))) {
    throw Error(Code::invalid_argument, "BAD_SHAPE",
                fmt::format("{} rows don't make {} systems of one size", matrix.rows, systems));
  }
  if (matrix.rows == 0) return {};
  // With one system, or one row in each, the two layouts are the same.
  return {static_cast<Index>(matrix.rows / systems), static_cast<Index>(systems),
          options.interleaved && systems > 1 && systems < matrix.rows};
}

ValueOrder order_of(MatrixInput& matrix, const Shape& shape) {
  const auto places = static_cast<Index>(3 * shape.size());
  // Coordinates with no indices and no values are a matrix of zeros.
  const bool is_zero =
      matrix.format == Format::coo && matrix.values && size_of(*matrix.values) == 0;
  if (size_of(matrix.outer) == 0 && size_of(matrix.inner) == 0 && !is_zero) {
    return {static_cast<std::size_t>(places), places, std::nullopt};
  }
  auto [pattern, order] = canonicalize(matrix);
  Buffer<Index> targets(pattern.entries());
  for (Index row = 0; row < pattern.rows; ++row) {
    const Index own = shape.row_at(row);
    for (Index entry = pattern.row_offsets[row]; entry < pattern.row_offsets[row + 1]; ++entry) {
      const Index column = pattern.column_indices[entry];
      const int side = column == row ? 0 : column < row ? -1 : 1;
      if (column != row + (side * shape.row_step()) || own + side < 0 || own + side == shape.rows) {
        throw Error(Code::invalid_argument, "NOT_TRIDIAGONAL",
                    "the entry is off the three diagonals of its system", {row, column});
      }
      targets[entry] = static_cast<Index>(((side + 1) * shape.size()) + row);
    }
  }
  if (!order.targets) return {order.given_count, places, std::move(targets)};
  for (Index& target : *order.targets) target = targets[target];
  return {order.given_count, places, std::move(order.targets)};
}

}  // namespace sktune
