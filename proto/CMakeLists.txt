find_package(Protobuf REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SKTUNE_GRPC REQUIRED IMPORTED_TARGET GLOBAL grpc++)

set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated}/sktune/v1/sktune.pb.cc ${generated}/sktune/v1/sktune.pb.h
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out ${generated}
          sktune/v1/sktune.proto
  DEPENDS sktune/v1/sktune.proto)

# The messages, and what both ends must agree on beyond them.
add_library(sktune_proto
  ${generated}/sktune/v1/sktune.pb.cc
  address.cpp lu.cpp packet_socket.cpp records.cpp stream.cpp stripe.cpp)
target_include_directories(sktune_proto PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR};${PROJECT_SOURCE_DIR}/matrix/include>")
target_include_directories(sktune_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
target_link_libraries(sktune_proto PUBLIC protobuf::libprotobuf PkgConfig::SKTUNE_GRPC Threads::Threads)
# pkg-config names some fifty libraries, of which a program calls a few.
target_link_options(sktune_proto INTERFACE LINKER:--as-needed)
