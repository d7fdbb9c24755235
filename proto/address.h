// Where a server is found.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sktune::wire {

/// An environment variable, or empty.
std::string variable(const char* name);

/// unix:$XDG_RUNTIME_DIR/sktune.sock, or else unix:~/.local/state/sktune/sktune.sock.
std::string default_address();

/// The PATH of "unix:PATH" or "unix://PATH".
std::optional<std::string> unix_path(std::string_view address);

/// Whether it has that form, with a port's number. The host may be empty.
bool is_host_and_port(std::string_view address);

/// Whether HOST:PORT is on this machine by its name alone.
bool is_loopback(std::string_view address);

/// The address as gRPC takes it. gRPC reads a URI, in which a path's `%`, `?` and `#` mean more.
std::string grpc_target(std::string_view address);

/// The names of the shared-memory sockets: beside a Unix socket, and in the abstract namespace.
std::string shared_socket_beside(const std::string& path);
std::string abstract_shared_socket(const std::string& suffix);

}  // namespace sktune::wire
