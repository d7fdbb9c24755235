// Sparse matrices from files.
#pragma once

#include <filesystem>

#include "matrix/input.h"

namespace sktune {

/// Reads Matrix Market, plain or compressed, a SuiteSparse Collection archive or a SciPy .npz. The
/// content decides which, and "-" is standard input. The values are always present, as doubles.
/// Throws an `Error` that names the file and, in text, the line.
MatrixInput read_matrix(const std::filesystem::path& path);

/// Whether a file in a folder of matrices is one of them, going by its name.
bool has_matrix_extension(const std::filesystem::path& path);

}  // namespace sktune
