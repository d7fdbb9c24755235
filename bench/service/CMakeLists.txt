add_executable(bench_service grid.cpp load.cpp main.cpp scrape.cpp soak.cpp)
target_include_directories(bench_service PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(bench_service PRIVATE sktune_client fmt::fmt)
add_dependencies(bench_service sktuned)
