# Builds against an installed sktune: see docs/cpp.md.
cmake_minimum_required(VERSION 3.25)
project(poisson CXX)

find_package(Eigen3 REQUIRED)
find_package(sktune REQUIRED)

add_executable(poisson poisson.cpp)
target_link_libraries(poisson PRIVATE Eigen3::Eigen sktune::client)
