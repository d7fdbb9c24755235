// Which addresses the server may listen on, and the files that its Unix sockets leave.
#pragma once

#include <sys/stat.h>

#include <string>
#include <vector>

namespace sktune::rpc {

/// Throws BAD_ADDRESS for all but a Unix socket or a loopback HOST:PORT: there is no TLS yet.
void check_address(const std::string& address);

/// Makes way for a server's sockets, and removes them in the end.
class SocketFiles {
 public:
  /// Creates missing folders and clears what a killed server left. Throws ADDRESS_IN_USE, having
  /// removed nothing there, if a path has a live server or a file that is no socket.
  explicit SocketFiles(const std::vector<std::string>& addresses);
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
