sktune_test(service SOURCES client_test.cpp lu_test.cpp matrix_test.cpp recovery_test.cpp
  LIBRARIES sktune_client)
target_include_directories(service_test PRIVATE ${PROJECT_SOURCE_DIR})
add_dependencies(service_test sktuned)
