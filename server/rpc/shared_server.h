// The sockets for shared memory: who may connect, and a thread for each who does.
#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "proto/packet_socket.h"
#include "server/rpc/traffic.h"
#include "sktune/v1/sktune.pb.h"

namespace sktune::rpc {

/// 16 of them, from the system.
std::string random_bytes();

/// Thread-safe.
class SharedServer {
 public:
  /// Listens beside each of those Unix sockets, and in the abstract namespace if it is asked to.
  SharedServer(Traffic& traffic, const std::vector<std::string>& unix_paths, bool abstract);
  /// Lets requests in progress finish, and ends every connection.
  ~SharedServer();
  SharedServer(const SharedServer&) = delete;
  SharedServer& operator=(const SharedServer&) = delete;

  /// A token that admits one connection to that handle of the caller's.
  v1::ShareMemoryReply invite(Caller& caller, const std::string& handle);

 private:
  struct Invitation {
    Identity identity;
    std::string handle;
    std::string proof;
    std::chrono::steady_clock::time_point expiry;
  };

  void accept_connections(const std::stop_token& stop, const wire::PacketSocket& listener);
  void serve(const wire::PacketSocket& socket);
  std::optional<Invitation> redeem(const std::string& token);

  Traffic& traffic_;
  const std::string suffix_;
  std::mutex mutex_;
  std::condition_variable connection_ended_;
  std::map<std::string, Invitation> invitations_;  ///< By the SHA-256 of the token.
  std::list<wire::PacketSocket> connections_;
  std::vector<std::jthread> acceptors_;
};

}  // namespace sktune::rpc
