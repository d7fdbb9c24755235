// The whole service, as sktuned runs it and as the CLI embeds it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/engine/engine.h"
#include "server/rpc/gate.h"
#include "server/rpc/traffic.h"

namespace grpc {
class Channel;
}

namespace sktune {

struct ServerOptions {
  /// Each is "unix:PATH" or "HOST:PORT"; port 0 takes a free one. With none, the service is reached
  /// only through `Server::channel`.
  std::vector<std::string> listen;
  EngineOptions engine;
  SecurityOptions security = {};
  TrafficOptions traffic = {};
  std::string metrics_address = {};
  std::string probe_address = {};  ///< For probers that speak no TLS.
  std::string log_format = "text";
};

/// Serves from construction to destruction, and logs through spdlog's default logger.
class Server {
 public:
  /// Throws BAD_ADDRESS, ADDRESS_IN_USE, BAD_CREDENTIALS, or whatever the engine does.
  explicit Server(const ServerOptions& options);
  /// Stops listening, lets requests in progress finish, and removes its sockets.
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  /// Where it listens, with the ports that it was given.
  [[nodiscard]] const std::vector<std::string>& addresses() const;

  /// A channel that needs no socket, for `ClientOptions::channel`. Destroy such clients and their
  /// handles before the server.
  [[nodiscard]] std::shared_ptr<grpc::Channel> channel() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sktune
