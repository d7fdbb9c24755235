// The HTTP/2 settings of both ends, and the names on the wire.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <utility>

namespace sktune::wire {

inline constexpr int max_message_bytes = 16 << 20;

inline constexpr std::array<std::pair<const char*, int>, 6> transport_settings{{
    {"grpc.max_receive_message_length", max_message_bytes},
    // A fixed window that holds a large vector: the sender never waits for credit, and the next
    // request arrives while this one is solved.
    {"grpc.http2.bdp_probe", 0},
    {"grpc.http2.lookahead_bytes", 32 << 20},
    {"grpc.http2.max_frame_size", 4 << 20},
    {"grpc.experimental.tcp_read_chunk_size", 256 << 10},
    {"grpc.enable_channelz", 0},
}};

/// Equal on all calls about one pattern, for a proxy to hash.
inline constexpr const char* routing_header = "sktune-routing-key";

inline std::string method_path(std::string_view method) {
  return "/sktune.v1.Sktune/" + std::string(method);
}

}  // namespace sktune::wire
