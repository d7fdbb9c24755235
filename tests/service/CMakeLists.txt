sktune_test(service SOURCES client_test.cpp operations_test.cpp matrix_test.cpp recovery_test.cpp
  LIBRARIES sktune_client)
target_include_directories(service_test PRIVATE ${PROJECT_SOURCE_DIR})
add_dependencies(service_test sktuned)

find_package(OpenCL REQUIRED)
add_library(faulty_opencl MODULE faulty_opencl.cpp)
set_target_properties(faulty_opencl PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
target_include_directories(faulty_opencl PRIVATE ${OpenCL_INCLUDE_DIRS})
# The driver's linker inherits the preload, and has no sanitizer's runtime.
target_compile_options(faulty_opencl PRIVATE -fno-sanitize=all)
target_link_options(faulty_opencl PRIVATE -fno-sanitize=all)
