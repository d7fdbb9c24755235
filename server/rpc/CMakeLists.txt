find_package(CLI11 REQUIRED)
find_library(GRPC_REFLECTION grpc++_reflection REQUIRED)

add_library(sktune_rpc
  listening.cpp replies.cpp requests.cpp server.cpp service.cpp shared_server.cpp shared_session.cpp
  solve_stream.cpp task.cpp)
target_link_libraries(sktune_rpc
  PUBLIC sktune_engine CLI11::CLI11 spdlog::spdlog
  PRIVATE sktune_proto ${GRPC_REFLECTION})

add_executable(sktuned sktuned.cpp)
target_compile_definitions(sktuned PRIVATE SKTUNE_VERSION="${PROJECT_VERSION}")
target_link_libraries(sktuned PRIVATE sktune_rpc sktune_proto)
install(TARGETS sktuned COMPONENT server)
