#include "server/rpc/listening.h"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <filesystem>

#include "proto/address.h"
#include "proto/descriptor.h"
#include "sktune/error.h"

namespace sktune::rpc {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_address(std::string_view address, std::string_view cause) {
  throw Error(Code::invalid_argument, "BAD_ADDRESS",
              fmt::format("can't listen on {}: {}", address, cause));
}

/// Only a socket whose process has gone refuses a connection.
bool is_abandoned_socket(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const wire::Descriptor probe(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  std::error_code missing;
  return fs::is_socket(fs::symlink_status(path, missing)) &&
         connect(probe.number(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 &&
         errno == ECONNREFUSED;
}

void make_way(const std::string& path) try {
  fs::create_directories(fs::absolute(path).parent_path());
  if (!fs::exists(fs::symlink_status(path))) return;
  if (!is_abandoned_socket(path)) {
    throw Error(Code::already_exists, "ADDRESS_IN_USE",
                fmt::format("can't listen on {}: {}", path,
                            fs::is_socket(path) ? "another server is there"
                                                : "a file that is no socket is there"));
  }
  fs::remove(path);
} catch (const fs::filesystem_error& error) {
  refuse_address(path, error.code().message());
}

void check_address(const std::string& address, bool allows_any_host) {
  if (const auto path = wire::unix_path(address)) {
    const std::size_t longest =
        sizeof sockaddr_un::sun_path - 1 - wire::shared_socket_beside("").size();
    if (path->empty() || path->size() > longest) {
      refuse_address(address, fmt::format("a socket's path has 1 to {} bytes", longest));
    }
    return;
  }
  check_host_and_port(address);
  if (!allows_any_host && !wire::is_loopback(address)) {
    refuse_address(address,
                   "beyond loopback (localhost, 127.0.0.1 or [::1]) it takes TLS (--tls-cert and "
                   "--tls-key) and authentication (--tokens or --client-ca), or else "
                   "--insecure-anyone-can-connect-and-eavesdrop");
  }
}

}  // namespace

void check_host_and_port(const std::string& address) {
  if (!wire::is_host_and_port(address)) {
    refuse_address(address, "an address is unix:PATH or HOST:PORT");
  }
}

void refuse_taken(const std::string& address) {
  throw Error(Code::already_exists, "ADDRESS_IN_USE",
              "can't listen on " + address + ": it is taken, or closed to this user");
}

std::string with_port(const std::string& address, int port) {
  return address.substr(0, address.rfind(':') + 1) + std::to_string(port);
}

SocketFiles::SocketFiles(const std::vector<std::string>& addresses, bool allows_any_host) {
  for (const std::string& address : addresses) check_address(address, allows_any_host);
  for (const std::string& address : addresses) {
    if (const auto path = wire::unix_path(address)) {
      make_way(*path);
      make_way(wire::shared_socket_beside(*path));
      paths_.push_back(*path);
    }
  }
}

SocketFiles::~SocketFiles() {
  for (const std::string& path : paths_) {
    // gRPC removes its own. A successor may have taken the path since this server let go of it.
    const std::string shared = wire::shared_socket_beside(path);
    if (is_abandoned_socket(shared)) unlink(shared.c_str());
  }
}

}  // namespace sktune::rpc
