// Reads one matrix file and prints the seconds that it took and the entries that it held.
#include <fmt/core.h>

#include <chrono>
#include <exception>

#include "matrix/io/matrix_file.h"

int main(int argument_count, char** arguments) try {
  if (argument_count != 2) {
    std::fputs("usage: sktune_bench_read FILE\n", stderr);
    return 2;
  }
  const auto start = std::chrono::steady_clock::now();
  const sktune::MatrixInput matrix = sktune::read_matrix(arguments[1]);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  fmt::print("{} {}\n", elapsed.count(), sktune::size_of(matrix.inner));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
