// A matrix's entries as coordinates, while a reader gathers them.
#pragma once

#include <cstdint>
#include <utility>

#include "matrix/input.h"
#include "matrix/pattern.h"

namespace sktune::io {

struct Entries {
  Buffer<Index> rows;
  Buffer<Index> columns;
  Buffer<double> values;

  void add(std::int64_t row, std::int64_t column, double value) {
    rows.push_back(static_cast<Index>(row));
    columns.push_back(static_cast<Index>(column));
    values.push_back(value);
  }

  MatrixInput to_matrix(std::int64_t row_count, std::int64_t column_count) && {
    return {Format::coo,     row_count,          column_count,
            std::move(rows), std::move(columns), std::move(values)};
  }
};

}  // namespace sktune::io
