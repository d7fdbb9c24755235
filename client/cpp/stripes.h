// One connection is drained by one thread, so large arrays are spread over several.
#pragma once

#include <functional>
#include <list>
#include <string>
#include <thread>

#include "client/cpp/connection.h"
#include "proto/stripe.h"
#include "sktune/v1/sktune.pb.h"

namespace sktune::client {

/// They open for the first large request, and stay for later ones. For one thread at a time.
class Stripes {
 public:
  using Names = google::protobuf::RepeatedPtrField<std::string>;

  /// Opening them for a single request pays only if that is larger.
  static constexpr std::size_t worth_keeping_bytes = 2 << 20;
  static constexpr std::size_t worth_opening_bytes = 8 << 20;

  Stripes(Connection& connection, std::string routing_key, std::size_t worthwhile_bytes)
      : connection_(connection),
        routing_key_(std::move(routing_key)),
        worthwhile_bytes_(worthwhile_bytes) {}

  /// Runs `exchange`: a request on `call` and its reply, with up to `bytes` either way. It first
  /// fills in `names`, which is that request's `stripes`.
  void carry(Call& call, Names& names, std::size_t bytes, const Deadline& deadline,
             const std::function<void()>& exchange);

 private:
  struct Worker {
    Worker(Connection& connection, const std::string& routing_key, const Deadline& deadline,
           int channel);
    ~Worker() { stripe->close(); }

    Call call;
    std::string name;
    std::shared_ptr<wire::Stripe> stripe;
    std::jthread thread;
  };

  void open(const Deadline& deadline);

  Connection& connection_;
  std::string routing_key_;
  std::size_t worthwhile_bytes_;
  std::list<Worker> workers_;
};

/// A whole call of one request, its arrays and one reply.
template <class Reply, class Request>
Reply send_arrays(Connection& connection, std::string_view method, const std::string& routing_key,
                  Request request, std::initializer_list<wire::Bytes> arrays,
                  const Deadline& deadline) {
  std::size_t bytes = 0;
  for (const wire::Bytes array : arrays) bytes += array.size();
  Call call(connection, method, routing_key, deadline);
  Reply reply;
  Stripes stripes(connection, routing_key, Stripes::worth_opening_bytes);
  stripes.carry(call, *request.mutable_stripes(), bytes, deadline, [&] {
    call.request(request, arrays);
    reply = call.reply<Reply>();
  });
  return reply;
}

}  // namespace sktune::client
