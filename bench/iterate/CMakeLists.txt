find_package(CLI11 REQUIRED)

add_library(bench_iterate_parts OBJECT iterations.cpp problems.cpp products.cpp)
target_link_libraries(bench_iterate_parts PUBLIC
  sktune_engine sktune_matrix_io CLI11::CLI11 spdlog::spdlog)

find_package(CUDAToolkit 12 QUIET)
if(TARGET CUDA::cusparse AND TARGET CUDA::cublas)
  target_sources(bench_iterate_parts PRIVATE cusparse.cpp)
  target_compile_definitions(bench_iterate_parts PUBLIC SKTUNE_HAS_CUSPARSE)
  target_link_libraries(bench_iterate_parts PUBLIC CUDA::cudart CUDA::cusparse CUDA::cublas)
endif()

add_executable(bench_iterate main.cpp)
target_link_libraries(bench_iterate PRIVATE bench_iterate_parts)

# MKL multiplies a program's size, so the one that has it is a second.
if(SKTUNE_MKL_ROOT)
  add_executable(bench_iterate_mkl main.cpp mkl.cpp)
  target_compile_definitions(bench_iterate_mkl PRIVATE SKTUNE_HAS_MKL)
  target_include_directories(bench_iterate_mkl SYSTEM PRIVATE ${SKTUNE_MKL_ROOT}/include)
  set(mkl ${SKTUNE_MKL_ROOT}/lib/libmkl)
  target_link_libraries(bench_iterate_mkl PRIVATE bench_iterate_parts
    "$<LINK_GROUP:RESCAN,${mkl}_intel_lp64.a,${mkl}_gnu_thread.a,${mkl}_core.a>"
    OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
endif()
