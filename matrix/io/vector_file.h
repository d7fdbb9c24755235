// Dense vectors from and to files.
#pragma once

#include <cstdint>
#include <filesystem>

#include "matrix/input.h"

namespace sktune {

/// One or more vectors of one length.
struct Vectors {
  std::int64_t rows = 0;
  std::int64_t columns = 1;
  bool one_dimensional = true;  ///< NumPy's shape (n,) rather than (n, 1).
  ValueArray values;            ///< Column after column.
};

/// Reads .npy, Matrix Market, or columns of text or CSV, plain or compressed, as doubles. The
/// content decides which, and "-" is standard input. The vectors must be `rows` long, though a
/// single one may lie in a row, and at most `max_columns` in number.
Vectors read_vectors(const std::filesystem::path& path, std::int64_t rows,
                     std::int64_t max_columns);

/// Whether `write_vectors` knows this name's format: .mtx, .npy, .csv, or "-" for CSV on standard
/// output.
bool is_vector_output(const std::filesystem::path& path);
bool is_csv_output(const std::filesystem::path& path);

/// Writes the whole file or nothing. Every value reads back exactly.
void write_vectors(const std::filesystem::path& path, const Vectors& vectors);

}  // namespace sktune
