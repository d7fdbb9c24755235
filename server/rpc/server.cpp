#include "server/rpc/server.h"

#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/support/method_handler.h>
#include <openssl/pem.h>
#include <spdlog/spdlog.h>

#include <chrono>
#include <cmath>
#include <deque>
#include <future>

#include "proto/address.h"
#include "proto/records.h"
#include "proto/secrets.h"
#include "proto/transport.h"
#include "server/rpc/listening.h"
#include "server/rpc/service.h"
#include "server/rpc/shared_server.h"
#include "server/rpc/stripe_table.h"

namespace sktune {
namespace {

using RawStream = grpc::ServerReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;

class GrpcCall final : public rpc::Call {
 public:
  GrpcCall(rpc::Caller& caller, const grpc::ServerContext& context, RawStream& stream)
      : caller_(caller), context_(context), stream_(stream) {}

  [[nodiscard]] bool is_cancelled() const override { return context_.IsCancelled(); }

 private:
  bool receive(grpc::ByteBuffer& message) override {
    const rpc::Caller::Transfer transfer(caller_);
    return stream_.Read(&message);
  }
  void send(const grpc::ByteBuffer& message) override {
    const rpc::Caller::Transfer transfer(caller_);
    if (!stream_.Write(message)) throw Error(Code::cancelled, "CANCELLED", "the client has gone");
  }

  rpc::Caller& caller_;
  const grpc::ServerContext& context_;
  RawStream& stream_;
};

/// What every call goes through on its way to a method.
struct Reception {
  rpc::Identity identify(const grpc::ServerContext& context) const {
    const auto view = [](const grpc::string_ref& text) {
      return std::string_view(text.data(), text.size());
    };
    rpc::Evidence evidence{.is_local = is_embedded || context.peer().starts_with("unix:")};
    const auto& headers = context.client_metadata();
    if (const auto header = headers.find(wire::authorization_header); header != headers.end()) {
      evidence.authorization = view(header->second);
    }
    const auto certificate = context.auth_context();
    if (certificate && certificate->IsPeerAuthenticated()) {
      auto names = certificate->FindPropertyValues(GRPC_X509_CN_PROPERTY_NAME);
      if (names.empty()) names = certificate->GetPeerIdentity();
      if (!names.empty()) evidence.certified_name = view(names.front());
    }
    return gate.identify(evidence);
  }

  grpc::Status serve(const rpc::Method& method, grpc::ServerContext& context,
                     RawStream& stream) const try {
    rpc::Caller caller(traffic, identify(context), method.name,
                       {[&] { return context.IsCancelled(); }, [&] { context.TryCancel(); }});
    GrpcCall call(caller, context, stream);
    rpc::serve(method, {caller, shared, stripes}, call);
    return grpc::Status::OK;
  } catch (...) {
    const v1::Status status = wire::status_of(traffic.current_error(method.name));
    return {static_cast<grpc::StatusCode>(status.code()), status.message(),
            status.SerializeAsString()};
  }

  const rpc::Gate& gate;
  rpc::Traffic& traffic;
  rpc::SharedServer& shared;
  rpc::StripeTable& stripes;
  bool is_embedded = false;
};

/// Registers the methods as protoc's plugin would, but with their messages left as bytes, which
/// the plugin offers only to asynchronous servers. On the wire every method is a two-way stream.
class GrpcService final : public grpc::Service {
 public:
  explicit GrpcService(const Reception& reception) {
    using Handler =
        grpc::internal::BidiStreamingHandler<GrpcService, grpc::ByteBuffer, grpc::ByteBuffer>;
    for (const rpc::Method& method : rpc::methods()) {
      const auto serve = [reception, method](GrpcService*, grpc::ServerContext* context,
                                             RawStream* stream) {
        return reception.serve(method, *context, *stream);
      };
      AddMethod(new grpc::internal::RpcServiceMethod(
          paths_.emplace_back(wire::method_path(method.name)).c_str(),
          grpc::internal::RpcMethod::BIDI_STREAMING, new Handler(serve, this)));
    }
  }

 private:
  std::deque<std::string> paths_;  ///< gRPC keeps only pointers to them.
};

/// gRPC would report any of this as a port that it could not open.
void check_tls(const grpc::SslServerCredentialsOptions& tls, const SecurityOptions& files) {
  const auto parse = [](const std::string& pem, auto read, auto free) {
    const std::unique_ptr<BIO, decltype(&BIO_free)> text(BIO_new_mem_buf(pem.c_str(), -1),
                                                         BIO_free);
    char no_password = '\0';
    auto* parsed = read(text.get(), nullptr, nullptr, &no_password);
    return std::shared_ptr<std::remove_pointer_t<decltype(parsed)>>(parsed, free);
  };
  const auto& pair = tls.pem_key_cert_pairs.front();
  const auto certificate = parse(pair.cert_chain, PEM_read_bio_X509, X509_free);
  const auto key = parse(pair.private_key, PEM_read_bio_PrivateKey, EVP_PKEY_free);
  if (!certificate || !key || X509_check_private_key(certificate.get(), key.get()) != 1) {
    wire::refuse_credentials(files.certificate_file + " and " + files.key_file +
                             " are not a certificate and its unencrypted key, in PEM");
  }
  if (!files.client_ca_file.empty() && !parse(tls.pem_root_certs, PEM_read_bio_X509, X509_free)) {
    wire::refuse_credentials(files.client_ca_file + " holds no certificate in PEM");
  }
}

std::shared_ptr<grpc::ServerCredentials> tcp_credentials(const SecurityOptions& security) {
  if (!security.has_tls()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions tls;
  if (!security.client_ca_file.empty()) {
    // Whoever has no certificate is turned away by the gate, which can say why.
    tls.client_certificate_request = GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY;
    tls.pem_root_certs = wire::read_secret(security.client_ca_file);
  }
  tls.pem_key_cert_pairs = {
      {wire::read_secret(security.key_file), wire::read_secret(security.certificate_file)}};
  check_tls(tls, security);
  return grpc::SslServerCredentials(tls);
}

/// They would write to standard error in forms of their own.
void take_over_library_logs() {
  gpr_set_log_function([](gpr_log_func_args* entry) { spdlog::warn("gRPC: {}", entry->message); });
  google::protobuf::SetLogHandler(
      [](google::protobuf::LogLevel level, const char*, int, const std::string& message) {
        // Short of a fatal error it speaks of malformed requests, which are refused anyway.
        const bool is_fatal = level == google::protobuf::LOGLEVEL_FATAL;
        spdlog::log(is_fatal ? spdlog::level::critical : spdlog::level::debug, "{}", message);
      });
}

/// Serves health checks, reflection and `service`, if there is one. Fills in the ports.
std::unique_ptr<grpc::Server> start_grpc(std::span<std::string> addresses, grpc::Service* service,
                                         const std::shared_ptr<grpc::ServerCredentials>& on_tcp) {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  for (const auto& [name, value] : wire::transport_settings)
    builder.AddChannelArgument(name, value);
  builder.SetMaxReceiveMessageSize(wire::max_message_bytes);
  // Otherwise a second server would share the port, and half of the calls would miss their handles.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  if (service != nullptr) builder.RegisterService(service);
  std::vector<int> ports(addresses.size());
  for (std::size_t index = 0; index < addresses.size(); ++index) {
    const bool is_unix = wire::unix_path(addresses[index]).has_value();
    builder.AddListeningPort(wire::grpc_target(addresses[index]),
                             is_unix ? grpc::InsecureServerCredentials() : on_tcp, &ports[index]);
  }
  auto server = builder.BuildAndStart();

  for (std::size_t index = 0; index < addresses.size(); ++index) {
    std::string& address = addresses[index];
    if (ports[index] == 0) rpc::refuse_taken(address);
    if (!wire::unix_path(address)) address = rpc::with_port(address, ports[index]);
  }
  if (!server) throw Error(Code::internal, "INTERNAL", "gRPC could not start");
  server->GetHealthCheckService()->SetServingStatus("sktune.v1.Sktune", true);
  return server;
}

grpc::ChannelArguments in_process_arguments() {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(wire::max_message_bytes);
  return arguments;
}

}  // namespace

struct Server::State {
  explicit State(const ServerOptions& options)
      : gate(options.security),
        credentials(tcp_credentials(options.security)),
        socket_files(options.listen,
                     options.security.is_open_to_anyone ||
                         (options.security.has_tls() && options.security.authenticates())),
        engine(options.engine),
        metrics(options.metrics_address.empty()
                    ? nullptr
                    : std::make_unique<rpc::Metrics>(options.metrics_address, engine)),
        traffic(engine, options.traffic, options.engine.idle_seconds, metrics.get()),
        longest_stop(std::lround(1000 * options.traffic.drain_seconds) + 1000),
        addresses(options.listen) {
    const rpc::PrivateSockets private_sockets;
    const bool has_other_clients =
        addresses.empty() || socket_files.paths().size() < addresses.size();
    shared.emplace(traffic, socket_files.paths(), has_other_clients);
    service.emplace(Reception{gate, traffic, *shared, stripes, addresses.empty()});
    take_over_library_logs();
    wire::keep_read_buffers_mapped();
    server = start_grpc(addresses, &*service, credentials);
    if (std::string address = options.probe_address; !address.empty()) {
      rpc::check_host_and_port(address);
      probes = start_grpc({&address, 1}, nullptr, grpc::InsecureServerCredentials());
      spdlog::info("probes are answered at {}", address);
    }
    if (options.security.is_open_to_anyone) {
      spdlog::warn("listening is allowed beyond loopback without TLS or authentication");
    }
    for (const std::string& address : addresses) spdlog::info("listening on {}", address);
  }

  rpc::Gate gate;
  std::shared_ptr<grpc::ServerCredentials> credentials;
  rpc::SocketFiles socket_files;
  Engine engine;
  std::unique_ptr<rpc::Metrics> metrics;
  rpc::Traffic traffic;
  std::chrono::milliseconds longest_stop;
  std::vector<std::string> addresses;
  std::optional<rpc::SharedServer> shared;
  rpc::StripeTable stripes;
  std::optional<GrpcService> service;
  std::unique_ptr<grpc::Server> server;
  std::unique_ptr<grpc::Server> probes;
};

Server::Server(const ServerOptions& options) : state_(std::make_unique<State>(options)) {}

Server::~Server() {
  for (grpc::Server* server : {state_->server.get(), state_->probes.get()}) {
    if (server != nullptr) server->GetHealthCheckService()->Shutdown();
  }
  // It stops listening at once, which is what a proxy notices, and returns after the last call.
  const auto calls = std::async(std::launch::async, [this] {
    state_->server->Shutdown(std::chrono::system_clock::now() + state_->longest_stop);
  });
  state_->traffic.drain();
  // The last replies may still be on their way. All that then remains is idle streams.
  calls.wait_for(std::chrono::milliseconds(500));
  state_->traffic.hang_up();
  calls.wait();
  if (state_->probes) state_->probes->Shutdown(std::chrono::system_clock::now());
}

const std::vector<std::string>& Server::addresses() const {
  return state_->addresses;
}

std::shared_ptr<grpc::Channel> Server::channel() const {
  return state_->server->InProcessChannel(in_process_arguments());
}

}  // namespace sktune
