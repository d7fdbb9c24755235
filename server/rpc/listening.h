// Which addresses the server may listen on, and the files that its Unix sockets leave.
#pragma once

#include <sys/stat.h>

#include <string>
#include <vector>

namespace sktune::rpc {

/// Throws BAD_ADDRESS.
void check_host_and_port(const std::string& address);
/// Throws ADDRESS_IN_USE.
[[noreturn]] void refuse_taken(const std::string& address);
/// HOST:PORT with another port.
std::string with_port(const std::string& address, int port);

/// Makes way for a server's sockets, and removes them in the end.
class SocketFiles {
 public:
  /// Creates missing folders and clears what a killed server left. Throws ADDRESS_IN_USE, having
  /// removed nothing there, if a path has a live server or a file that is no socket. Throws
  /// BAD_ADDRESS for a host beyond loopback, unless that is allowed.
  SocketFiles(const std::vector<std::string>& addresses, bool allows_any_host);
  ~SocketFiles();
  SocketFiles(const SocketFiles&) = delete;
  SocketFiles& operator=(const SocketFiles&) = delete;

  [[nodiscard]] const std::vector<std::string>& paths() const { return paths_; }

 private:
  std::vector<std::string> paths_;
};

/// While it lives, new sockets are open to their user and group alone. A `chmod` after `listen`
/// would leave a moment for others to connect.
class PrivateSockets {
 public:
  PrivateSockets() : previous_(umask(0117)) {}
  ~PrivateSockets() { umask(previous_); }
  PrivateSockets(const PrivateSockets&) = delete;
  PrivateSockets& operator=(const PrivateSockets&) = delete;

 private:
  mode_t previous_;
};

}  // namespace sktune::rpc
