add_library(sktune_lu
  condition.cpp
  factors.cpp
  matching.cpp
  ordering.cpp
  pivot_search.cpp
  pivots.cpp
  refactor_operation.cpp
  scaled_matrix.cpp
  structure.cpp
  supernodes.cpp
  variant.cpp
  cpu/compiler.cpp
  cpu/interpreter.cpp
  cpu/reference_variant.cpp
  cpu/task_variants.cpp
  gpu/levels_variant.cpp)
sktune_embed(sktune_lu gpu/levels.cl)

find_path(SUITESPARSE_HEADERS klu.h PATH_SUFFIXES suitesparse REQUIRED)
find_path(SUPERLU_HEADERS slu_ddefs.h PATH_SUFFIXES superlu REQUIRED)
target_include_directories(sktune_lu SYSTEM PRIVATE ${SUITESPARSE_HEADERS} ${SUPERLU_HEADERS})
target_link_libraries(sktune_lu
  PUBLIC sktune_kernels fmt::fmt
  PRIVATE amd btf colamd cxsparse klu metis superlu PkgConfig::Highway spdlog::spdlog)
target_link_libraries(sktune_operations INTERFACE sktune_lu)

set_source_files_properties(cpu/interpreter.cpp PROPERTIES
  COMPILE_OPTIONS "-ffp-contract=fast;-fno-tree-vectorize"
  COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL)")
