// The two halves of the benchmark, each of which prints a table, and their peers.
#pragma once

#include <array>

#include "bench/iterate/problems.h"
#include "server/engine/engine.h"

namespace sktune::bench {

struct Solution {
  Vector x;
  std::int64_t iterations = 0;
  double seconds = 0;  ///< From b in host memory to x in host memory.
};
using Solver = std::function<Solution(const Vector& b)>;

inline constexpr double tolerance = 1e-8;

/// Null where a peer is not in the program, or finds no device.
struct Peers {
  double (*mkl_product_seconds)(const Sparse& matrix, const Vector& x, Team& team) = nullptr;
  double (*cusparse_product_seconds)(const Sparse& matrix, const Vector& x, Team& team) = nullptr;
  double (*copy_bytes_per_second)() = nullptr;
  /// The factors are lower and upper, with their diagonals stored.
  Solver (*cusparse_solver)(IterativeMethod method, const Sparse& matrix,
                            const std::array<Sparse, 2>& factors) = nullptr;
};
void add_mkl(Peers& peers);
void add_cusparse(Peers& peers);

struct Options {
  EngineOptions engine{.background_tuning = false};
  std::vector<std::string> names;  ///< Empty for all.
  double scale = 1;
  Effort effort = Effort::normal;
  int right_hand_sides = 5;
  Peers peers;
};

void run_products(const Options& options);
void run_iterations(const Options& options);

}  // namespace sktune::bench
