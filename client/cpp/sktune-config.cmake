# Defines sktune::client.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(Protobuf)
find_dependency(PkgConfig)
pkg_check_modules(SKTUNE_GRPC REQUIRED QUIET IMPORTED_TARGET grpc++)
include(${CMAKE_CURRENT_LIST_DIR}/sktune-targets.cmake)
