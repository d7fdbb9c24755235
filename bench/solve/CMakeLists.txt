find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(bench_solve main.cpp ours.cpp serial.cpp system.cpp)
target_link_libraries(bench_solve PRIVATE
  sktune_engine sktune_matrix_io CLI11::CLI11 nlohmann_json::nlohmann_json spdlog::spdlog)
set_source_files_properties(serial.cpp PROPERTIES COMPILE_OPTIONS -O3)

set(SKTUNE_MKL_ROOT "" CACHE PATH "Where mkl-static and mkl-include are, to benchmark beside MKL")
if(SKTUNE_MKL_ROOT)
  target_sources(bench_solve PRIVATE mkl.cpp)
  target_compile_definitions(bench_solve PRIVATE SKTUNE_HAS_MKL)
  target_include_directories(bench_solve SYSTEM PRIVATE ${SKTUNE_MKL_ROOT}/include)
  set(mkl ${SKTUNE_MKL_ROOT}/lib/libmkl)
  target_link_libraries(bench_solve PRIVATE
    "$<LINK_GROUP:RESCAN,${mkl}_intel_lp64.a,${mkl}_gnu_thread.a,${mkl}_core.a>"
    OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
endif()

find_package(CUDAToolkit 12 QUIET)
if(TARGET CUDA::cusparse)
  target_sources(bench_solve PRIVATE cusparse.cpp)
  target_compile_definitions(bench_solve PRIVATE SKTUNE_HAS_CUSPARSE)
  target_link_libraries(bench_solve PRIVATE CUDA::cudart CUDA::cusparse)
endif()
