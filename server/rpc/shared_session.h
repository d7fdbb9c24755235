// One client's connection for shared memory: its regions, and solves on them.
//
// The client can rewrite a region at any time. So a region holds nothing but b, x and values on
// their way in, and every request arrives by the socket, in the server's own memory.
#pragma once

#include <string>

#include "proto/packet_socket.h"
#include "server/rpc/traffic.h"

namespace sktune::rpc {

inline constexpr int max_shared_regions = 64;

/// Answers requests on that handle until the client goes.
void serve_shared(Caller& caller, const std::string& handle, const wire::PacketSocket& socket);

}  // namespace sktune::rpc
