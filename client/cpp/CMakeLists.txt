add_library(sktune_client
  client.cpp connection.cpp handle.cpp lu.cpp matrix.cpp messages.cpp parallel_copy.cpp
  plan_file.cpp remote_matrix.cpp run.cpp session.cpp shared_lane.cpp shared_region.cpp
  stacked_factors.cpp stream_lane.cpp stripes.cpp)
add_library(sktune::client ALIAS sktune_client)
target_compile_features(sktune_client PUBLIC cxx_std_20)
target_include_directories(sktune_client PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}/matrix/include>")
target_link_libraries(sktune_client PRIVATE sktune_proto)

# The package needs gRPC and Protobuf, and none of the server's dependencies.
include(CMakePackageConfigHelpers)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/sktune)
set_target_properties(sktune_client PROPERTIES EXPORT_NAME client)
set_target_properties(sktune_proto PROPERTIES EXPORT_NAME proto)
write_basic_package_version_file(sktune-config-version.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS sktune_client sktune_proto EXPORT sktune-targets COMPONENT client
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT sktune-targets NAMESPACE sktune:: DESTINATION ${package} COMPONENT client)
install(FILES sktune-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/sktune-config-version.cmake
  DESTINATION ${package} COMPONENT client)
install(DIRECTORY include/ ${PROJECT_SOURCE_DIR}/matrix/include/ TYPE INCLUDE COMPONENT client)
install(FILES ${PROJECT_SOURCE_DIR}/proto/sktune/v1/sktune.proto
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/sktune/v1 COMPONENT client)
