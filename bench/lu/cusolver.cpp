// cusolverRf on our pivots, from pinned host memory to pinned host memory, without its analysis.
#include <cusolverRf.h>

#include "bench/lu/device_system.h"

namespace sktune::bench {

void time_cusolver(const Sequence& sequence, LuFactors factors, Figures& figures) {
  using namespace cuda;
  if (!has_device()) return;
  Pattern pattern = *sequence.pattern;
  Buffer<double> values = sequence.values(0);
  const auto solver = make<cusolverRfHandle_t>(cusolverRfCreate, cusolverRfDestroy);
  auto& [rows, columns, lower, upper] = factors;
  check(cusolverRfSetMatrixFormat(solver.get(), CUSOLVERRF_MATRIX_FORMAT_CSR,
                                  CUSOLVERRF_UNIT_DIAGONAL_STORED_L));
  check(cusolverRfSetResetValuesFastMode(solver.get(), CUSOLVERRF_RESET_VALUES_FAST_MODE_ON));
  check(cusolverRfSetupHost(pattern.rows, pattern.entries(), pattern.row_offsets.data(),
                            pattern.column_indices.data(), values.data(), lower.row_offsets.back(),
                            lower.row_offsets.data(), lower.column_indices.data(),
                            lower.values.data(), upper.row_offsets.back(), upper.row_offsets.data(),
                            upper.column_indices.data(), upper.values.data(), rows.data(),
                            columns.data(), solver.get()));
  check(cusolverRfAnalyze(solver.get()));

  DeviceSystem system(sequence);
  int* const row_order = system.keep(rows);
  int* const column_order = system.keep(columns);
  const Index size = pattern.rows;
  system.time("cusolver", sequence, figures, system.b, [&] {
    check(cusolverRfResetValues(size, pattern.entries(), system.offsets, system.indices,
                                system.values, row_order, column_order, solver.get()));
    check(cusolverRfRefactor(solver.get()));
    check(cusolverRfSolve(solver.get(), row_order, column_order, 1, system.spare, size, system.b,
                          size));
  });
}

}  // namespace sktune::bench
