find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-pull)
pkg_check_modules(Systemd REQUIRED IMPORTED_TARGET libsystemd)
find_library(GRPC_REFLECTION grpc++_reflection REQUIRED)

add_library(sktune_rpc
  gate.cpp listening.cpp log.cpp metrics.cpp replies.cpp requests.cpp server.cpp service.cpp
  shared_server.cpp shared_session.cpp solve_stream.cpp stripe_table.cpp task.cpp traffic.cpp)
target_link_libraries(sktune_rpc
  PUBLIC sktune_engine CLI11::CLI11 spdlog::spdlog
  PRIVATE sktune_proto ${GRPC_REFLECTION} nlohmann_json::nlohmann_json OpenSSL::Crypto
          PkgConfig::Prometheus)

add_executable(sktuned sktuned.cpp)
target_compile_definitions(sktuned PRIVATE SKTUNE_VERSION="${PROJECT_VERSION}")
target_link_libraries(sktuned PRIVATE sktune_rpc sktune_proto PkgConfig::Systemd)
install(TARGETS sktuned COMPONENT server)
