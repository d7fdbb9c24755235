// Eigen, KLU, LAPACK and a queue, each with its defaults.
#include <klu.h>

#include <Eigen/IterativeLinearSolvers>
#include <algorithm>
#include <map>
#include <memory>

#include "bench/width/calls.h"

extern "C" {
void dgttrf_(const int* rows, double* lower, double* diagonal, double* upper, double* fill,
             int* pivots, int* status);
void dgttrs_(const char* transposed, const int* rows, const int* columns, const double* lower,
             const double* diagonal, const double* upper, const double* fill, const int* pivots,
             double* b, const int* b_rows, int* status, std::size_t transposed_length);
}

namespace sktune::bench {
namespace {

using Step = std::function<void(bool is_first)>;
using Sparse = Eigen::SparseMatrix<double, Eigen::RowMajor>;

Eigen::Map<const Sparse> map(const Csr& matrix) {
  const Pattern& pattern = matrix.pattern;
  return {pattern.rows,
          pattern.columns,
          pattern.entries(),
          pattern.row_offsets.data(),
          pattern.column_indices.data(),
          matrix.values.data()};
}

Eigen::Map<Eigen::VectorXd> map(std::vector<double>& vector) {
  return {vector.data(), std::ssize(vector)};
}

Step triangular(Work& work) {
  return [&work](bool) {
    map(work.x) = map(work.matrix).triangularView<Eigen::Lower>().solve(map(work.b));
  };
}

Step product(Work& work) {
  return [&work](bool) { map(work.x).noalias() = map(work.matrix) * map(work.b); };
}

Step iteration(Work& work) {
  return [&work](bool) {
    Eigen::ConjugateGradient<Sparse, Eigen::Lower | Eigen::Upper> solver(map(work.matrix));
    map(work.x) = solver.setTolerance(1e-8).solve(map(work.b));
  };
}

/// KLU reads the rows as columns, and so factors the transpose.
Step lu(Work& work) {
  const int rows = work.matrix.pattern.rows;
  int* const offsets = work.matrix.pattern.row_offsets.data();
  int* const columns = work.matrix.pattern.column_indices.data();
  double* const values = work.matrix.values.data();
  const auto common = std::make_shared<klu_common>();
  klu_defaults(common.get());
  const std::shared_ptr<klu_symbolic> symbolic(
      klu_analyze(rows, offsets, columns, common.get()),
      [common](klu_symbolic* own) { klu_free_symbolic(&own, common.get()); });
  const std::shared_ptr<klu_numeric> numeric(
      klu_factor(offsets, columns, values, symbolic.get(), common.get()),
      [common](klu_numeric* own) { klu_free_numeric(&own, common.get()); });
  return [=, &work](bool is_first) {
    if (!is_first)
      klu_refactor(offsets, columns, values, symbolic.get(), numeric.get(), common.get());
    work.x = work.b;
    klu_tsolve(symbolic.get(), numeric.get(), rows, 1, work.x.data(), common.get());
  };
}

Step tridiagonal(Work& work) {
  const int rows = work.matrix.pattern.rows;
  const auto factors = std::make_shared<Buffer<double>>(4 * work.b.size());
  const auto pivots = std::make_shared<Buffer<int>>(rows);
  std::ranges::copy(work.diagonals, factors->begin());
  const auto part = [factors, rows](std::ptrdiff_t index) { return &(*factors)[index * rows]; };
  int status = 0;
  dgttrf_(&rows, part(0) + 1, part(1), part(2), part(3), pivots->data(), &status);
  return [=, &work](bool) mutable {
    const int columns = 1;
    work.x = work.b;
    dgttrs_("N", &rows, &columns, part(0) + 1, part(1), part(2), part(3), pivots->data(),
            work.x.data(), &rows, &status, 1);
  };
}

Step bfs(Work& work) {
  return [&work, queue = std::vector<Index>()](bool) mutable {
    const Pattern& graph = work.matrix.pattern;
    Index* const depths = work.tree.data();
    Index* const parents = depths + graph.rows;
    std::ranges::fill(work.tree, -1);
    depths[0] = parents[0] = 0;
    queue.assign(1, 0);
    for (std::size_t next = 0; next < queue.size(); ++next) {
      const Index vertex = queue[next];
      for (const Index neighbour : graph.row(vertex)) {
        if (depths[neighbour] >= 0) continue;
        depths[neighbour] = depths[vertex] + 1;
        parents[neighbour] = vertex;
        queue.push_back(neighbour);
      }
    }
  };
}

}  // namespace

Call prepare_alternative(Work& work) {
  static const std::map<std::string, Step (*)(Work&)> ways{
      {"triangular", triangular},   {"product", product}, {"iteration", iteration}, {"lu", lu},
      {"tridiagonal", tridiagonal}, {"bfs", bfs}};
  return [step = ways.at(work.operation)(work)](bool is_first) {
    step(is_first);
    return std::nullopt;
  };
}

}  // namespace sktune::bench
