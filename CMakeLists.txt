cmake_minimum_required(VERSION 3.25)
project(sktune VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# The hot loops are unrolled by hand, so -O3 would only lengthen the build.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
add_compile_options(-Wall -Wextra)

option(SKTUNE_TESTS "Build the tests" ON)

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)

# Each folder is a target and links only those listed before it.
foreach(folder matrix kernels tuner db proto server/solvers server/engine server/rpc client bench deploy)
  add_subdirectory(${folder})
endforeach()

if(SKTUNE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
