// Sparse matrices from files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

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

/// Entry (i, j) is an edge from vertex i to vertex j. Vertices count from 0, and a file names them
/// by ids.
struct GraphFile : MatrixFile {
  Buffer<std::int64_t> ids =
      {};  ///< An edge list's, ascending. Other files count from `first_index`.

  [[nodiscard]] std::int64_t id_of(std::int32_t vertex) const {
    return ids.empty() ? vertex + first_index : ids[vertex];
  }
  [[nodiscard]] std::optional<std::int32_t> vertex_of(std::int64_t id) const;
};

/// Reads all that `read_matrix_file` does, and edge lists, which have no values.
GraphFile read_graph_file(const std::filesystem::path& path);

/// Whether a file in a folder of matrices is one of them, going by its name.
bool has_matrix_extension(const std::filesystem::path& path);

}  // namespace sktune
