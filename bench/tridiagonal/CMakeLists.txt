add_executable(bench_tridiagonal main.cpp)
target_link_libraries(bench_tridiagonal PRIVATE sktune_tridiagonal sktune_tuner fmt::fmt openblas)

find_package(CUDAToolkit 12 QUIET)
if(TARGET CUDA::cusparse)
  target_sources(bench_tridiagonal PRIVATE cusparse.cpp)
  target_compile_definitions(bench_tridiagonal PRIVATE SKTUNE_HAS_CUSPARSE)
  target_link_libraries(bench_tridiagonal PRIVATE CUDA::cudart CUDA::cusparse)
endif()
