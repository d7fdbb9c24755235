add_library(sktune_tridiagonal
  reference.cpp
  solve_operation.cpp
  solve_problem.cpp
  cpu/simd_variants.cpp
  cpu/thomas_variant.cpp
  gpu/variants.cpp)
sktune_embed(sktune_tridiagonal methods/rows.cl methods/dominant.cl methods/pivoting.cl)
sktune_embed(sktune_tridiagonal gpu/dialect.cl gpu/batch.cl)
sktune_embed(sktune_tridiagonal gpu/cyclic.cl gpu/partitioned.cl gpu/systems.cl)
target_link_libraries(sktune_tridiagonal PUBLIC sktune_kernels PRIVATE PkgConfig::Highway)
target_link_libraries(sktune_operations INTERFACE sktune_tridiagonal)

set_source_files_properties(cpu/simd_variants.cpp PROPERTIES
  COMPILE_OPTIONS "-ffp-contract=fast;-fno-tree-vectorize"
  COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL)")
set_source_files_properties(cpu/thomas_variant.cpp PROPERTIES
  COMPILE_OPTIONS "-ffp-contract=off;-fno-tree-vectorize")
