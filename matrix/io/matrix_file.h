// Sparse matrices from files.
#pragma once

#include <filesystem>

#include "matrix/input.h"

namespace sktune {

struct MatrixFile {
  MatrixInput matrix;
  int first_index = 1;  ///< How the file counts its rows, and so how messages about it should.
};

/// Reads Matrix Market, plain or compressed, a SuiteSparse Collection archive or a SciPy .npz. The
/// content decides which, and "-" is standard input. The values are always present, as doubles.
/// Throws an `Error` that names the file and, in text, the line.
MatrixFile read_matrix_file(const std::filesystem::path& path);

inline MatrixInput read_matrix(const std::filesystem::path& path) {
  return read_matrix_file(path).matrix;
}

/// Whether a file in a folder of matrices is one of them, going by its name.
bool has_matrix_extension(const std::filesystem::path& path);

}  // namespace sktune
