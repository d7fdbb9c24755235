#include "server/rpc/shared_server.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include "matrix/fingerprint.h"
#include "proto/address.h"
#include "server/rpc/shared_session.h"

namespace sktune::rpc {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto token_lifetime = std::chrono::seconds(10);
/// Past either, clients solve through gRPC.
constexpr std::size_t max_connections = 512;
constexpr std::size_t max_invitations = 4096;

}  // namespace

std::string random_bytes() {
  std::string bytes(16, '\0');
  if (getentropy(bytes.data(), bytes.size()) != 0) throw wire::system_failure("getentropy");
  return bytes;
}

SharedServer::SharedServer(Traffic& traffic, const std::vector<std::string>& unix_paths,
                           bool abstract)
    : traffic_(traffic), suffix_(sha256(random_bytes()).substr(0, 32)) {
  std::vector<wire::PacketSocket> listeners;
  if (abstract)
    listeners.push_back(wire::PacketSocket::listen(wire::abstract_shared_socket(suffix_)));
  for (const std::string& path : unix_paths) {
    listeners.push_back(wire::PacketSocket::listen(wire::shared_socket_beside(path)));
  }
  for (wire::PacketSocket& listener : listeners) {
    acceptors_.emplace_back([this, socket = std::move(listener)](const std::stop_token& stop) {
      accept_connections(stop, socket);
    });
  }
}

SharedServer::~SharedServer() {
  acceptors_.clear();
  std::unique_lock lock(mutex_);
  for (const wire::PacketSocket& socket : connections_) socket.shut_down();
  connection_ended_.wait(lock, [this] { return connections_.empty(); });
}

v1::ShareMemoryReply SharedServer::invite(Caller& caller, const std::string& handle) {
  std::ignore = caller.find(handle);
  v1::ShareMemoryReply reply;
  reply.set_token(random_bytes());
  reply.set_proof(random_bytes());
  reply.set_socket_suffix(suffix_);
  reply.set_max_regions(max_shared_regions);

  const auto now = Clock::now();
  const std::scoped_lock lock(mutex_);
  std::erase_if(invitations_, [now](const auto& entry) { return entry.second.expiry < now; });
  if (invitations_.size() >= max_invitations) {
    throw Error(Code::resource_exhausted, "TOO_MANY_TOKENS", "too many tokens are still unused");
  }
  // Looking up a digest takes a time that says nothing about the tokens.
  invitations_[sha256(reply.token())] = {caller.identity(), handle, reply.proof(),
                                         now + token_lifetime};
  return reply;
}

std::optional<SharedServer::Invitation> SharedServer::redeem(const std::string& token) {
  const std::scoped_lock lock(mutex_);
  auto entry = invitations_.extract(sha256(token));
  if (!entry || entry.mapped().expiry < Clock::now()) return std::nullopt;
  return std::move(entry.mapped());
}

void SharedServer::accept_connections(const std::stop_token& stop,
                                      const wire::PacketSocket& listener) {
  const std::stop_callback wake(stop, [&] { listener.shut_down(); });
  while (!stop.stop_requested()) {
    auto socket = listener.accept();
    if (!socket) {
      // Out of descriptors, probably: don't spin until some are free.
      if (!stop.stop_requested()) std::this_thread::sleep_for(std::chrono::milliseconds(50));
      continue;
    }
    const std::scoped_lock lock(mutex_);
    if (connections_.size() >= max_connections) continue;
    const auto connection = connections_.insert(connections_.end(), *std::move(socket));
    try {
      std::thread([this, connection] {
        serve(*connection);
        std::unique_lock ending(mutex_);
        connections_.erase(connection);
        std::notify_all_at_thread_exit(connection_ended_, std::move(ending));
      }).detach();
    } catch (const std::system_error& error) {
      spdlog::warn("no thread for a shared-memory client: {}", error.what());
      connections_.erase(connection);
    }
  }
}

void SharedServer::serve(const wire::PacketSocket& socket) try {
  v1::SharedRequest request;
  if (!socket.wait_until(Clock::now() + token_lifetime) || !socket.receive(request)) return;
  const auto invitation = redeem(request.token());
  if (!invitation) return;
  v1::SolveReply greeting;
  greeting.set_data(invitation->proof);
  Caller caller(traffic_, invitation->identity, "SharedMemory",
                {[&] { return socket.has_hung_up(); }, [&] { socket.shut_down(); }});
  if (socket.send(greeting)) serve_shared(caller, invitation->handle, socket);
} catch (const std::exception& error) {
  spdlog::error("a shared-memory connection failed: {}", error.what());
}

}  // namespace sktune::rpc
