// The HTTP/2 settings of both ends, and the names on the wire.
#pragma once

#include <array>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

namespace sktune::wire {

inline constexpr int max_message_bytes = 16 << 20;

/// Leave gRPC's bandwidth probe on: it alone widens the connection's window past one message.
inline constexpr std::array<std::pair<const char*, int>, 5> transport_settings{{
    {"grpc.max_receive_message_length", max_message_bytes},
    // Room for a large vector, so that the next request arrives while this one is solved.
    {"grpc.http2.lookahead_bytes", 32 << 20},
    {"grpc.http2.max_frame_size", 4 << 20},
    {"grpc.experimental.tcp_read_chunk_size", 256 << 10},
    {"grpc.enable_channelz", 0},
}};

/// gRPC reads into buffers that it frees at once, and glibc hands those pages back only to fault
/// them in again: 700 times in a million-row solve. Freeing one large block makes glibc keep that
/// much from then on (mallopt(3), M_MMAP_THRESHOLD), unless the program has chosen otherwise.
inline void keep_read_buffers_mapped() {
  void* volatile block = std::malloc(16 << 20);
  std::free(block);
}

/// Equal on all calls about one pattern, for a proxy to hash.
inline constexpr const char* routing_header = "sktune-routing-key";

inline constexpr const char* authorization_header = "authorization";

inline std::string method_path(std::string_view method) {
  return "/sktune.v1.Sktune/" + std::string(method);
}

}  // namespace sktune::wire
