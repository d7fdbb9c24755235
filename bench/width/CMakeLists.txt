find_package(Eigen3 REQUIRED)

add_executable(bench_width alternatives.cpp main.cpp ours.cpp)
target_include_directories(bench_width SYSTEM PRIVATE ${SUITESPARSE_HEADERS})
target_link_libraries(bench_width PRIVATE sktune_client sktune_matrix_io Eigen3::Eigen klu openblas)
