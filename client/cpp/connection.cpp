#include "client/cpp/connection.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <algorithm>
#include <array>
#include <thread>

#include "proto/address.h"
#include "proto/records.h"
#include "proto/secrets.h"
#include "proto/transport.h"

namespace sktune::client {
namespace {

using namespace std::chrono_literals;

/// Each takes three descriptors, of the 1,024 that a process commonly has.
constexpr int max_shared_lanes = 128;

gpr_timespec grpc_time(Clock::time_point time) {
  const std::chrono::nanoseconds left = time - Clock::now();
  return gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                      gpr_time_from_nanos(left.count(), GPR_TIMESPAN));
}

std::string or_variable(const std::string& given, const char* name) {
  return given.empty() ? wire::variable(name) : given;
}

std::string chosen_address(const ClientOptions& options) {
  if (options.channel) return "";
  std::string address = or_variable(options.address, "SKTUNE_SERVER");
  if (address.empty()) return wire::default_address();
  if (wire::unix_path(address) || wire::is_host_and_port(address)) return address;
  const bool is_path = address.starts_with('/') || address.starts_with('.');
  throw Error(Code::invalid_argument, "BAD_ADDRESS",
              std::string("an address is unix:PATH or HOST:PORT") +
                  (is_path ? "; try unix:" : ", not ") + address);
}

/// Nothing for plain text, which is all that a Unix socket speaks.
std::optional<grpc::SslCredentialsOptions> tls_of(const Credentials& given,
                                                  const std::string& address) {
  if (address.empty() || wire::unix_path(address)) return std::nullopt;
  grpc::SslCredentialsOptions tls{
      wire::read_secret(or_variable(given.server_ca_file, "SKTUNE_SERVER_CA")),
      wire::read_secret(or_variable(given.key_file, "SKTUNE_CLIENT_KEY")),
      wire::read_secret(or_variable(given.certificate_file, "SKTUNE_CLIENT_CERT"))};
  if (tls.pem_private_key.empty() != tls.pem_cert_chain.empty()) {
    wire::refuse_credentials("a client's certificate and its key go together");
  }
  if (given.tls || !tls.pem_root_certs.empty() || !tls.pem_cert_chain.empty()) return tls;
  return std::nullopt;
}

std::string authorization_of(const Credentials& given, const std::string& address, bool has_tls) {
  std::string token = given.token;
  if (token.empty() && !address.empty()) {
    token = wire::read_secret(or_variable(given.token_file, "SKTUNE_TOKEN_FILE"));
  }
  if (token.empty()) return "";
  token.erase(token.find_last_not_of(" \t\r\n") + 1);
  // gRPC would abort on a header that it can't send.
  if (token.empty() ||
      !std::ranges::all_of(token, [](char own) { return own > ' ' && own <= '~'; })) {
    wire::refuse_credentials("a token is one word of printable ASCII");
  }
  if (!has_tls && !address.empty() && !wire::unix_path(address) && !wire::is_loopback(address)) {
    wire::refuse_credentials("a token is not sent beyond loopback without TLS");
  }
  return "Bearer " + token;
}

std::shared_ptr<grpc::Channel> open_channel(const std::string& address,
                                            const std::optional<grpc::SslCredentialsOptions>& tls) {
  wire::keep_read_buffers_mapped();
  grpc::ChannelArguments arguments;
  for (const auto& [name, value] : wire::transport_settings) arguments.SetInt(name, value);
  // gRPC's own retries would buffer every request, and know nothing of lost handles.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 250);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // $http_proxy would otherwise capture even loopback.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel(
      wire::grpc_target(address),
      tls ? grpc::SslCredentials(*tls) : grpc::InsecureChannelCredentials(), arguments);
}

/// One of some, for as long as the result lives; null if there is none.
std::shared_ptr<void> take_one(std::atomic<int>& spare) {
  const bool is_granted = spare-- > 0;
  const std::shared_ptr<void> permit(&spare, [&spare](void*) { ++spare; });
  return is_granted ? permit : nullptr;
}

/// What to do about a connection that failed, from gRPC's words for it.
std::string remedy_for(const std::string& cause) {
  const auto says = [&](const char* words) { return cause.find(words) != std::string::npos; };
  if (says("Permission denied")) return "join the group that owns the socket, and log in again";
  if (says("andshake"))
    return "check that it speaks TLS, and that its CA is given and its name used";
  if (says("failed to connect") && (says("Socket closed") || says("reset by peer"))) {
    return "it hung up, so check whether it needs TLS or a client's certificate";
  }
  return "start sktuned, or give the address that it listens on";
}

Error error_of(const grpc::Status& status, const std::string& address) {
  if (auto error = wire::error_in(status.error_details());
      error && error->code() != Code::cancelled) {
    return *std::move(error);
  }
  // This client never reads the status of a call that it cancelled: the server was stopping. The
  // last two are how a proxy ends a call whose server has died.
  constexpr std::array gone{grpc::UNAVAILABLE, grpc::CANCELLED, grpc::INTERNAL, grpc::UNKNOWN};
  if (std::ranges::count(gone, status.error_code()) > 0) {
    return {Code::unavailable, "UNAVAILABLE",
            "no server answers" + (address.empty() ? "" : " at " + address) + ": " +
                remedy_for(status.error_message()) + " (" + status.error_message() + ")"};
  }
  return {static_cast<Code>(status.error_code()), "TRANSPORT_ERROR", status.error_message()};
}

}  // namespace

Connection::Connection(const ClientOptions& options)
    : address_(chosen_address(options)),
      spare_shared_lanes_(options.shared_memory ? max_shared_lanes : 0),
      spare_stripe_turns_(options.connections > 1 ? 1 : 0),
      retry_time_(options.retry_time) {
  if (options.connections < 1 || options.connections > 16) {
    throw Error(Code::invalid_argument, "BAD_OPTION", "a client has 1 to 16 connections");
  }
  const auto tls = tls_of(options.credentials, address_);
  authorization_ = authorization_of(options.credentials, address_, tls.has_value());
  channels_.resize(options.connections, options.channel);
  for (auto& channel : channels_) {
    if (!channel) channel = open_channel(address_, tls);
  }
}

std::shared_ptr<void> Connection::permit_shared_lane() {
  return take_one(spare_shared_lanes_);
}

std::shared_ptr<void> Connection::take_stripes() {
  return take_one(spare_stripe_turns_);
}

bool Connection::is_connected() const {
  return !address_.empty() && std::ranges::any_of(channels_, [](const auto& channel) {
    return channel->GetState(false) == GRPC_CHANNEL_READY;
  });
}

void Connection::reconnect(const Deadline& deadline, int channel) const {
  grpc::Channel& own = *channels_[channel];
  // A channel within this process has no state, and gRPC logs an error if asked for it.
  if (address_.empty() || own.GetState(false) != GRPC_CHANNEL_TRANSIENT_FAILURE) return;
  const auto limit = Clock::now() + 400ms;
  deadline.wait([&](Clock::time_point time) {
    return own.WaitForConnected(grpc_time(std::min(time, limit))) || time >= limit;
  });
}

/// The caller's thread drives the queue, so a reply wakes it with no other thread in between.
struct Call::State {
  ~State() {
    queue.Shutdown();
    void* tag = nullptr;
    for (bool ok = false; queue.Next(&tag, &ok);) {
    }
  }

  bool wait_until(Clock::time_point time) {
    void* tag = nullptr;
    is_busy = queue.AsyncNext(&tag, &succeeded, grpc_time(time)) == grpc::CompletionQueue::TIMEOUT;
    return !is_busy;
  }

  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream;
  grpc::ByteBuffer incoming;
  grpc::Status status;
  bool is_busy = false;
  bool succeeded = false;
  bool has_ended = false;
};

Call::Call(Connection& connection, std::string_view method, const std::string& routing_key,
           Deadline deadline, int channel)
    : connection_(connection), deadline_(std::move(deadline)), state_(std::make_unique<State>()) {
  auto returned = std::make_shared<std::promise<void>>();
  loan_returned_ = returned->get_future();
  loan_ = {this, [returned](const void*) { returned->set_value(); }};

  if (!routing_key.empty()) state_->context.AddMetadata(wire::routing_header, routing_key);
  if (!connection.authorization_.empty()) {
    state_->context.AddMetadata(wire::authorization_header, connection.authorization_);
  }
  // The headers go out with the first request, so there is no start to wait for.
  state_->context.set_initial_metadata_corked(true);
  state_->stream = grpc::GenericStub(connection.channels_[channel])
                       .PrepareCall(&state_->context, wire::method_path(method), &state_->queue);
  state_->stream->StartCall(nullptr);
}

void Call::cancel() {
  state_->context.TryCancel();
}

Call::~Call() {
  cancel();
  // gRPC holds back even a cancelled write for as long as the server leaves its socket unread.
  if (state_->is_busy && !state_->wait_until(Clock::now() + 10ms)) {
    std::thread([state = std::move(state_)] {}).detach();
  }
  state_.reset();
  loan_.reset();
  loan_returned_.wait();
}

bool Call::completed() {
  deadline_.wait([this](Clock::time_point time) { return state_->wait_until(time); });
  return state_->succeeded;
}

void Call::request(const google::protobuf::MessageLite& message,
                   std::initializer_list<wire::Bytes> arrays) {
  write(message, arrays, deadline_.can_end_early() ? nullptr : loan_);
}

void Call::send(const grpc::ByteBuffer& message) {
  deadline_.check();
  state_->stream->Write(message, this);
  if (completed()) return;
  finish();
  throw Error(Code::internal, "BAD_REPLY", "the server ended the call before its request");
}

void Call::end_requests() {
  state_->stream->WritesDone(this);
  completed();  // If the call is over, the next read says why.
}

bool Call::receive(grpc::ByteBuffer& message) {
  if (state_->has_ended) return false;
  deadline_.check();
  state_->stream->Read(&state_->incoming, this);
  if (completed()) {
    connection_.has_answered_ = true;
    message.Swap(&state_->incoming);
    state_->incoming.Clear();
    return true;
  }
  state_->has_ended = true;
  state_->stream->Finish(&state_->status, this);
  completed();
  // A proxy that is there has other servers to try.
  if (state_->status.ok() || connection_.is_connected()) connection_.has_answered_ = true;
  if (!state_->status.ok()) throw error_of(state_->status, connection_.address_);
  return false;
}

void Call::finish() {
  for (grpc::ByteBuffer ignored; receive(ignored);) {
  }
}

}  // namespace sktune::client
