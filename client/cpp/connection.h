// The client's way to a server: a gRPC channel, calls on it, and when to try one again.
#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "client/cpp/deadline.h"
#include "proto/stream.h"
#include "sktune/client.h"

namespace sktune::client {

/// Thread-safe.
class Connection {
 public:
  explicit Connection(const ClientOptions& options);

  /// Empty for a channel that the caller made.
  [[nodiscard]] const std::string& address() const { return address_; }
  /// Leave to open a shared-memory lane, for as long as the result lives; null if there is none.
  [[nodiscard]] std::shared_ptr<void> permit_shared_lane();

  /// The first is for calls, and the others are for their stripes.
  [[nodiscard]] int channel_count() const { return static_cast<int>(channels_.size()); }
  /// Leave to use stripes, likewise. One request has them at a time, since a proxy may let a call
  /// hold up the others on its connection, and two requests could then wait for each other.
  [[nodiscard]] std::shared_ptr<void> take_stripes();
  void give_up_stripes() { --spare_stripe_turns_; }

  /// A channel that has failed refuses calls at once, and reconnects only while someone waits on
  /// it. This waits through one such attempt.
  void reconnect(const Deadline& deadline, int channel = 0) const;

  /// Repeats `attempt`, which must be safe to repeat, while the server is away.
  template <class Attempt>
  auto retrying(const Deadline& deadline, Attempt attempt) {
    std::optional<Clock::time_point> first_failure;
    while (true) {
      deadline.check();
      reconnect(deadline);
      try {
        return attempt();
      } catch (const Error& error) {
        if (error.code() != Code::unavailable || !has_answered_) throw;
        if (!first_failure) first_failure = Clock::now();
        if (Clock::now() - *first_failure >= retry_time_) throw;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

 private:
  friend class Call;

  [[nodiscard]] bool is_connected() const;

  std::string address_;
  std::string authorization_;
  std::vector<std::shared_ptr<grpc::Channel>> channels_;
  std::atomic<int> spare_shared_lanes_;
  std::atomic<int> spare_stripe_turns_;
  std::chrono::milliseconds retry_time_;
  std::atomic<bool> has_answered_ = false;
};

/// A call of any method, for one thread at a time. Once it has thrown, it can only be destroyed.
class Call final : public wire::Stream {
 public:
  Call(Connection& connection, std::string_view method, const std::string& routing_key,
       Deadline deadline, int channel = 0);
  /// Cancels the call, and waits until gRPC has let go of the arrays that it was given.
  ~Call() override;

  /// Ends its waits, from any thread.
  void cancel();

  /// For a stream that outlives the request that opened it.
  void set_deadline(const Deadline& deadline) { deadline_ = deadline; }

  /// The arrays must last until the reply has come or the call is destroyed.
  void request(const google::protobuf::MessageLite& message,
               std::initializer_list<wire::Bytes> arrays = {});
  void end_requests();

  template <class Reply>
  Reply next_reply() {
    Reply reply;
    if (!read(reply)) throw Error(Code::internal, "BAD_REPLY", "the server sent no reply");
    return reply;
  }
  /// Ends the requests, and returns the only reply.
  template <class Reply>
  Reply reply() {
    end_requests();
    auto only = next_reply<Reply>();
    finish();
    return only;
  }

 private:
  struct State;

  bool receive(grpc::ByteBuffer& message) override;
  void send(const grpc::ByteBuffer& message) override;
  /// Waits for the operation just started, and returns whether it succeeded.
  bool completed();
  /// Reads on to the call's status, and throws it unless it is OK.
  void finish();

  Connection& connection_;
  Deadline deadline_;
  std::unique_ptr<State> state_;
  std::shared_ptr<const void> loan_;
  std::future<void> loan_returned_;
};

}  // namespace sktune::client
