// cusolverRf on our pivots, from pinned host memory to pinned host memory, without its analysis.
#include <cuda_runtime_api.h>
#include <cusolverRf.h>

#include "bench/lu/sequence.h"
#include "bench/peers/cuda.h"

namespace sktune::bench {

void time_cusolver(const Sequence& sequence, LuFactors factors, Figures& figures) {
  using namespace cuda;
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) return;
  Pattern pattern = *sequence.pattern;
  std::array values{sequence.values(0), sequence.values(1)};
  Buffer<double> b = sequence.b;
  Buffer<double> x = b;
  std::vector<std::shared_ptr<void>> pins;
  for (Buffer<double>* array : {&values[0], &values[1], &b, &x}) {
    // Small arrays may share a page, which can be registered only once.
    if (cudaHostRegister(array->data(), std::span(*array).size_bytes(), 0) == cudaSuccess) {
      pins.emplace_back(array->data(), cudaHostUnregister);
    }
    cudaGetLastError();
  }

  const auto solver = make<cusolverRfHandle_t>(cusolverRfCreate, cusolverRfDestroy);
  auto& [rows, columns, lower, upper] = factors;
  check(cusolverRfSetMatrixFormat(solver.get(), CUSOLVERRF_MATRIX_FORMAT_CSR,
                                  CUSOLVERRF_UNIT_DIAGONAL_STORED_L));
  check(cusolverRfSetResetValuesFastMode(solver.get(), CUSOLVERRF_RESET_VALUES_FAST_MODE_ON));
  check(cusolverRfSetupHost(
      pattern.rows, pattern.entries(), pattern.row_offsets.data(), pattern.column_indices.data(),
      values[0].data(), lower.row_offsets.back(), lower.row_offsets.data(),
      lower.column_indices.data(), lower.values.data(), upper.row_offsets.back(),
      upper.row_offsets.data(), upper.column_indices.data(), upper.values.data(), rows.data(),
      columns.data(), solver.get()));
  check(cusolverRfAnalyze(solver.get()));

  std::vector<std::shared_ptr<void>> memory;
  const auto on_device = [&]<class Items>(const Items& items) {
    return static_cast<Items::value_type*>(
        memory.emplace_back(upload(Buffer<typename Items::value_type>(items.begin(), items.end())))
            .get());
  };
  int* const offsets = on_device(pattern.row_offsets);
  int* const indices = on_device(pattern.column_indices);
  int* const row_order = on_device(rows);
  int* const column_order = on_device(columns);
  double* const entries = on_device(values[0]);
  double* const vector = on_device(b);
  double* const scratch = on_device(b);
  const Index size = pattern.rows;
  const std::size_t vector_bytes = size * sizeof(double);
  sequence.time("cusolver", figures, x, [&](int step) {
    check(cudaMemcpyAsync(entries, values.at(step).data(), pattern.entries() * sizeof(double),
                          cudaMemcpyDefault));
    check(cudaMemcpyAsync(vector, b.data(), vector_bytes, cudaMemcpyDefault));
    check(cusolverRfResetValues(size, pattern.entries(), offsets, indices, entries, row_order,
                                column_order, solver.get()));
    check(cusolverRfRefactor(solver.get()));
    check(cusolverRfSolve(solver.get(), row_order, column_order, 1, scratch, size, vector, size));
    check(cudaMemcpy(x.data(), vector, vector_bytes, cudaMemcpyDefault));
  });
}

}  // namespace sktune::bench
