// Any bytes, read as a matrix and as vectors, give a result or an `Error`.
#include <cstdint>

#include "matrix/canonical.h"
#include "matrix/io/matrix_file.h"
#include "matrix/io/vector_file.h"
#include "sktune/error.h"
#include "tests/support/scratch_folder.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace sktune;
  static testing::ScratchFolder folder;
  const auto file = folder.write("input", {reinterpret_cast<const char*>(bytes), size});
  const auto attempt = [](const auto& read) {
    try {
      read();
    } catch (const Error& error) {
      if (error.code() == Code::internal) throw;
    }
  };
  attempt([&] {
    MatrixInput matrix = read_matrix(file);
    // A short file may rightly describe a matrix with millions of empty rows.
    if (std::max(matrix.rows, matrix.columns) < 100'000) std::ignore = canonicalize(matrix);
  });
  attempt([&] { std::ignore = read_vectors(file, 3, 8); });
  return 0;
}
