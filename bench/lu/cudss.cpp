// cuDSS with its default ordering and matching, from pinned host memory to pinned host memory,
// without its analysis.
#include <cudss.h>

#include "bench/lu/device_system.h"

namespace sktune::bench {

void time_cudss(const Sequence& sequence, Figures& figures) {
  using namespace cuda;
  if (!has_device()) return;
  DeviceSystem system(sequence);
  const Index rows = sequence.pattern->rows;
  const auto handle = make<cudssHandle_t>(cudssCreate, cudssDestroy);
  const auto config = make<cudssConfig_t>(cudssConfigCreate, cudssConfigDestroy);
  const auto data =
      make<cudssData_t>([&](cudssData_t* made) { return cudssDataCreate(handle.get(), made); },
                        [&](cudssData_t made) { cudssDataDestroy(handle.get(), made); });
  const auto matrix = make<cudssMatrix_t>(
      cudssMatrixCreateCsr, cudssMatrixDestroy, rows, rows, sequence.pattern->entries(),
      system.offsets, nullptr, system.indices, system.values, CUDA_R_32I, CUDA_R_32I, CUDA_R_64F,
      CUDSS_MTYPE_GENERAL, CUDSS_MVIEW_FULL, CUDSS_BASE_ZERO);
  const auto vector = [&](double* items) {
    return make<cudssMatrix_t>(cudssMatrixCreateDn, cudssMatrixDestroy, rows, 1, rows, items,
                               CUDA_R_64F, CUDSS_LAYOUT_COL_MAJOR);
  };
  const auto b = vector(system.b);
  const auto x = vector(system.spare);
  const auto execute = [&](cudssPhase_t phase) {
    check(cudssExecute(handle.get(), phase, config.get(), data.get(), matrix.get(), x.get(),
                       b.get()));
  };
  execute(CUDSS_PHASE_ANALYSIS);
  execute(CUDSS_PHASE_FACTORIZATION);
  system.time("cudss", sequence, figures, system.spare, [&] {
    execute(CUDSS_PHASE_REFACTORIZATION);
    execute(CUDSS_PHASE_SOLVE);
  });
}

}  // namespace sktune::bench
