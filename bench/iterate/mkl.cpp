// MKL's inspector-executor product: hinted and optimized, on as many threads as sktune has.
#include <mkl_service.h>
#include <mkl_spblas.h>

#include <cmath>
#include <stdexcept>

#include "bench/iterate/suites.h"

namespace sktune::bench {
namespace {

void check(sparse_status_t status) {
  if (status != SPARSE_STATUS_SUCCESS) throw std::runtime_error("MKL: " + std::to_string(status));
}

double product_seconds(const Sparse& matrix, const Vector& x, Team& team) {
  constexpr auto as_is = SPARSE_OPERATION_NON_TRANSPOSE;
  constexpr matrix_descr general{SPARSE_MATRIX_TYPE_GENERAL, {}, {}};
  Pattern pattern = *matrix.pattern;
  Vector values = matrix.reals();
  Vector y(pattern.rows, NAN);
  mkl_set_num_threads(team.size());
  sparse_matrix_t handle = nullptr;
  check(mkl_sparse_d_create_csr(&handle, SPARSE_INDEX_BASE_ZERO, pattern.rows, pattern.columns,
                                pattern.row_offsets.data(), pattern.row_offsets.data() + 1,
                                pattern.column_indices.data(), values.data()));
  const std::shared_ptr<sparse_matrix> owner(handle, mkl_sparse_destroy);
  check(mkl_sparse_set_mv_hint(handle, as_is, general, 100'000));
  check(mkl_sparse_optimize(handle));
  const auto start = [&] {
    check(mkl_sparse_d_mv(as_is, 1, handle, general, x.data(), 0, y.data()));
  };
  return time_product(matrix, x, {start, [] {}, [&] { return y; }}, team);
}

}  // namespace

void add_mkl(Peers& peers) {
  peers.mkl_product_seconds = product_seconds;
}

}  // namespace sktune::bench
