add_executable(bench_search graphs.cpp main.cpp)
target_link_libraries(bench_search PRIVATE sktune_matrix_io sktune_search sktune_tuner)

# GraphBLAS is a very large library, so the program that has it is a second.
option(SKTUNE_GRAPHBLAS "Build bench_search_graphblas" OFF)
if(SKTUNE_GRAPHBLAS)
  add_executable(bench_search_graphblas graphblas.cpp graphs.cpp main.cpp)
  target_compile_definitions(bench_search_graphblas PRIVATE SKTUNE_HAS_GRAPHBLAS)
  target_link_libraries(bench_search_graphblas PRIVATE
    graphblas sktune_matrix_io sktune_search sktune_tuner)
endif()
