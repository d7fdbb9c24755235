// A matrix as a C++ program would hold it: CSR with 32-bit indices.
#pragma once

#include <filesystem>
#include <span>
#include <utility>

#include "matrix/canonical.h"
#include "matrix/io/matrix_file.h"
#include "sktune/types.h"

namespace sktune::bench {

struct Csr {
  static Csr read(const std::filesystem::path& file) {
    MatrixInput input = read_matrix(file);
    auto [pattern, order] = canonicalize(input);
    return {std::move(pattern), std::get<Buffer<double>>(arrange(std::move(input.values).value(),
                                                                 order, Precision::f64))};
  }

  [[nodiscard]] client::MatrixView view() const {
    return {.rows = pattern.rows,
            .columns = pattern.columns,
            .outer = std::span(pattern.row_offsets),
            .inner = std::span(pattern.column_indices),
            .values = std::span(values)};
  }

  Pattern pattern;
  Buffer<double> values;
};

}  // namespace sktune::bench
