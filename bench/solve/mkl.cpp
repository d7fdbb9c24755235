// MKL's inspector-executor solve: hinted and optimized, at its best of 1, 4 and all threads.
#include <mkl_service.h>
#include <mkl_spblas.h>

#include <set>
#include <stdexcept>

#include "bench/solve/system.h"
#include "kernels/floating.h"
#include "kernels/stopwatch.h"

namespace sktune::bench {
namespace {

void check(sparse_status_t status) {
  if (status != SPARSE_STATUS_SUCCESS) {
    throw std::runtime_error("MKL failed with status " + std::to_string(status));
  }
}

template <class Real, class Single, class Double>
auto pick(Single single, Double twice) {
  return std::get < sizeof(Real) == sizeof(float) ? 0 : 1 > (std::pair(single, twice));
}

template <class Real>
void time_on(int threads, const System& system, Buffer<Real> values, Figures& figures) {
  constexpr int expected_calls = 100'000;
  constexpr auto operation = SPARSE_OPERATION_NON_TRANSPOSE;
  constexpr auto layout = SPARSE_LAYOUT_COLUMN_MAJOR;
  const matrix_descr shape{
      SPARSE_MATRIX_TYPE_TRIANGULAR,
      system.sweep->backward() ? SPARSE_FILL_MODE_UPPER : SPARSE_FILL_MODE_LOWER,
      SPARSE_DIAG_NON_UNIT};
  Pattern pattern = system.pattern();
  const Index rows = pattern.rows;
  const Real* b = as_reals<Real>(std::span(system.b)).data();
  Buffer<Real> x(system.b.size() / sizeof(Real), 0);
  sparse_matrix_t matrix = nullptr;
  const auto solve = [&] {
    check(system.columns == 1
              ? pick<Real>(mkl_sparse_s_trsv, mkl_sparse_d_trsv)(operation, 1, matrix, shape, b,
                                                                 x.data())
              : pick<Real>(mkl_sparse_s_trsm, mkl_sparse_d_trsm)(
                    operation, 1, matrix, shape, layout, b, system.columns, rows, x.data(), rows));
  };

  mkl_set_num_threads(threads);
  const double first_seconds = seconds_of([&] {
    check(pick<Real>(mkl_sparse_s_create_csr, mkl_sparse_d_create_csr)(
        &matrix, SPARSE_INDEX_BASE_ZERO, rows, rows, pattern.row_offsets.data(),
        pattern.row_offsets.data() + 1, pattern.column_indices.data(), values.data()));
    check(system.columns == 1 ? mkl_sparse_set_sv_hint(matrix, operation, shape, expected_calls)
                              : mkl_sparse_set_sm_hint(matrix, operation, shape, layout,
                                                       system.columns, expected_calls));
    check(mkl_sparse_optimize(matrix));
    solve();
  });
  const double seconds =
      system.time("MKL", solve, [&] { return std::as_writable_bytes(std::span(x)); });
  check(mkl_sparse_destroy(matrix));
  if (figures.contains("mkl") && figures["mkl"] < seconds) return;
  figures["mkl"] = seconds;
  figures["mkl_first_answer"] = first_seconds;
}

}  // namespace

void time_mkl(const System& system, Figures& figures) {
  const int all = system.checkers->size();
  for (const int threads : std::set{1, std::min(4, all), all}) {
    std::visit([&](const auto& values) { time_on(threads, system, values, figures); },
               *system.values);
  }
}

}  // namespace sktune::bench
