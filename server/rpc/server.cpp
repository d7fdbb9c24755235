#include "server/rpc/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/support/method_handler.h>
#include <spdlog/spdlog.h>

#include <chrono>
#include <deque>

#include "proto/address.h"
#include "proto/records.h"
#include "proto/transport.h"
#include "server/rpc/listening.h"
#include "server/rpc/replies.h"
#include "server/rpc/service.h"
#include "server/rpc/shared_server.h"

namespace sktune {
namespace {

using RawStream = grpc::ServerReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;

class GrpcCall final : public rpc::Call {
 public:
  GrpcCall(const grpc::ServerContext& context, RawStream& stream)
      : context_(context), stream_(stream) {}

  [[nodiscard]] bool is_cancelled() const override { return context_.IsCancelled(); }

 private:
  bool receive(grpc::ByteBuffer& message) override { return stream_.Read(&message); }
  void send(const grpc::ByteBuffer& message) override {
    if (!stream_.Write(message)) throw Error(Code::cancelled, "CANCELLED", "the client has gone");
  }

  const grpc::ServerContext& context_;
  RawStream& stream_;
};

/// Registers the methods as protoc's plugin would, but with their messages left as bytes, which
/// the plugin offers only to asynchronous servers. On the wire every method is a two-way stream.
class GrpcService final : public grpc::Service {
 public:
  explicit GrpcService(const rpc::Backend& backend) {
    using Handler =
        grpc::internal::BidiStreamingHandler<GrpcService, grpc::ByteBuffer, grpc::ByteBuffer>;
    for (const rpc::Method& method : rpc::methods()) {
      const auto serve = [backend, method](GrpcService*, grpc::ServerContext* context,
                                           RawStream* stream) {
        try {
          GrpcCall call(*context, *stream);
          method.serve(backend, call);
          return grpc::Status::OK;
        } catch (...) {
          const v1::Status status = wire::status_of(rpc::current_error());
          return grpc::Status(static_cast<grpc::StatusCode>(status.code()), status.message(),
                              status.SerializeAsString());
        }
      };
      AddMethod(new grpc::internal::RpcServiceMethod(
          paths_.emplace_back(wire::method_path(method.name)).c_str(),
          grpc::internal::RpcMethod::BIDI_STREAMING, new Handler(serve, this)));
    }
  }

 private:
  std::deque<std::string> paths_;  ///< gRPC keeps only pointers to them.
};

grpc::ChannelArguments in_process_arguments() {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(wire::max_message_bytes);
  return arguments;
}

}  // namespace

struct Server::State {
  explicit State(const ServerOptions& options)
      : socket_files(options.listen), engine(options.engine), addresses(options.listen) {
    const rpc::PrivateSockets private_sockets;
    const bool has_other_clients =
        addresses.empty() || socket_files.paths().size() < addresses.size();
    shared.emplace(engine, socket_files.paths(), has_other_clients);
    service.emplace(rpc::Backend{engine, *shared});
    start_grpc();
  }

  void start_grpc() {
    wire::keep_read_buffers_mapped();
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    for (const auto& [name, value] : wire::transport_settings)
      builder.AddChannelArgument(name, value);
    builder.SetMaxReceiveMessageSize(wire::max_message_bytes);
    // Otherwise a second server would share the port, and half of the calls would miss their
    // handles.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.RegisterService(&*service);
    std::vector<int> ports(addresses.size());
    for (std::size_t index = 0; index < addresses.size(); ++index) {
      builder.AddListeningPort(wire::grpc_target(addresses[index]),
                               grpc::InsecureServerCredentials(), &ports[index]);
    }
    server = builder.BuildAndStart();

    for (std::size_t index = 0; index < addresses.size(); ++index) {
      std::string& address = addresses[index];
      if (ports[index] == 0) {
        throw Error(Code::already_exists, "ADDRESS_IN_USE",
                    "can't listen on " + address + ": it is taken, or closed to this user");
      }
      if (!wire::unix_path(address)) {
        address = address.substr(0, address.rfind(':') + 1) + std::to_string(ports[index]);
      }
    }
    if (!server) throw Error(Code::internal, "INTERNAL", "gRPC could not start");
    server->GetHealthCheckService()->SetServingStatus("sktune.v1.Sktune", true);
    for (const std::string& address : addresses) spdlog::info("listening on {}", address);
  }

  rpc::SocketFiles socket_files;
  Engine engine;
  std::vector<std::string> addresses;
  std::optional<rpc::SharedServer> shared;
  std::optional<GrpcService> service;
  std::unique_ptr<grpc::Server> server;
};

Server::Server(const ServerOptions& options) : state_(std::make_unique<State>(options)) {}

Server::~Server() {
  state_->server->GetHealthCheckService()->Shutdown();
  state_->server->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(1));
}

const std::vector<std::string>& Server::addresses() const {
  return state_->addresses;
}

std::shared_ptr<grpc::Channel> Server::channel() const {
  return state_->server->InProcessChannel(in_process_arguments());
}

}  // namespace sktune
