find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(bench_lu klu.cpp main.cpp ours.cpp sequence.cpp)
target_include_directories(bench_lu SYSTEM PRIVATE ${SUITESPARSE_HEADERS})
target_link_libraries(bench_lu PRIVATE
  klu sktune_engine sktune_matrix_io CLI11::CLI11 nlohmann_json::nlohmann_json spdlog::spdlog)

find_package(CUDAToolkit 12 QUIET)
if(TARGET CUDA::cusolver)
  target_sources(bench_lu PRIVATE cusolver.cpp)
  target_compile_definitions(bench_lu PRIVATE SKTUNE_HAS_CUSOLVER)
  target_link_libraries(bench_lu PRIVATE CUDA::cudart CUDA::cusolver)
  set_source_files_properties(cusolver.cpp PROPERTIES COMPILE_OPTIONS -Wno-deprecated-declarations)
endif()

set(SKTUNE_CUDSS_ROOT "" CACHE PATH "Where cuDSS's include and lib are, to benchmark beside it")
if(SKTUNE_CUDSS_ROOT)
  target_sources(bench_lu PRIVATE cudss.cpp)
  target_compile_definitions(bench_lu PRIVATE SKTUNE_HAS_CUDSS)
  target_include_directories(bench_lu SYSTEM PRIVATE ${SKTUNE_CUDSS_ROOT}/include)
  target_link_libraries(bench_lu PRIVATE CUDA::cudart ${SKTUNE_CUDSS_ROOT}/lib/libcudss.so.1)
endif()
