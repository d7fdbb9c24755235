find_package(OpenCL REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Highway REQUIRED IMPORTED_TARGET libhwy)
include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

add_library(sktune_kernels
  packing.cpp
  plan.cpp
  resident.cpp
  test_vectors.cpp
  vector_problem.cpp
  variant_table.cpp
  cpu/quota.cpp
  cpu/team.cpp
  cpu/turns.cpp
  opencl/crossing.cpp
  opencl/device.cpp
  opencl/discovery.cpp
  product/ellpack.cpp
  product/multiplier.cpp
  product/product_operation.cpp
  product/product_problem.cpp
  product/reference.cpp
  product/slices.cpp
  product/tiles.cpp
  product/variant.cpp
  product/cpu/csr_variants.cpp
  product/cpu/ellpack_variant.cpp
  product/cpu/sell_variant.cpp
  product/cpu/team_layout.cpp
  product/gpu/variants.cpp
  triangular/estimate.cpp
  triangular/ordering.cpp
  triangular/reference.cpp
  triangular/solve_operation.cpp
  triangular/solve_problem.cpp
  triangular/solver.cpp
  triangular/sweep.cpp
  triangular/variant.cpp
  triangular/cpu/compiler.cpp
  triangular/cpu/encoder.cpp
  triangular/cpu/interpreter.cpp
  triangular/cpu/reference_variant.cpp
  triangular/cpu/tiled_variants.cpp
  triangular/gpu/device_layout.cpp
  triangular/gpu/level_rows.cpp
  triangular/gpu/levels_variant.cpp
  triangular/gpu/links.cpp
  triangular/gpu/overlap.cpp
  triangular/gpu/placement.cpp
  triangular/gpu/slices.cpp
  triangular/gpu/tiled_variants.cpp
  triangular/gpu/wide_variant.cpp
  vectors/device_space.cpp
  vectors/host_space.cpp)
sktune_embed(sktune_kernels opencl/primitives.cl product/gpu/product.cl triangular/gpu/levels.cl
  triangular/gpu/tiles.cl triangular/gpu/wide.cl vectors/passes.cl)
target_link_libraries(sktune_kernels
  PUBLIC sktune_matrix Threads::Threads
  PRIVATE OpenCL::OpenCL OpenMP::OpenMP_CXX PkgConfig::Highway spdlog::spdlog)

# The compiler's own vectors would be assembled lane by lane from scattered loads, which is slower.
set_source_files_properties(product/cpu/sell_variant.cpp triangular/cpu/interpreter.cpp PROPERTIES
  COMPILE_OPTIONS "-ffp-contract=fast;-fno-tree-vectorize"
  COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL)")

# An operation with a library of its own adds it to this one, which the engine links.
add_library(sktune_operations INTERFACE)
file(GLOB operations CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(operation ${operations})
  cmake_path(GET operation PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
