#include "client/cpp/stripes.h"

namespace sktune::client {

Stripes::Worker::Worker(Connection& connection, const std::string& routing_key,
                        const Deadline& deadline, int channel)
    : call(connection, "Stripe", routing_key, deadline, channel),
      stripe(std::make_shared<wire::Stripe>([this] { call.cancel(); })),
      thread([this] { stripe->serve([this](const wire::Stripe::Job& job) { job(call); }); }) {}

void Stripes::open(const Deadline& deadline) {
  for (int channel = 1; channel < connection_.channel_count(); ++channel) {
    connection_.reconnect(deadline, channel);
    workers_.emplace_back(connection_, routing_key_, deadline, channel)
        .call.request(v1::StripeMessage());
  }
  for (Worker& worker : workers_) worker.name = worker.call.next_reply<v1::StripeMessage>().name();
}

void Stripes::carry(Call& call, Names& names, std::size_t bytes, const Deadline& deadline,
                    const std::function<void()>& exchange) {
  names.Clear();
  const auto turn = bytes > worthwhile_bytes_ ? connection_.take_stripes() : nullptr;
  if (!turn) return exchange();
  const bool are_new = workers_.empty();
  try {
    if (are_new) open(deadline);
    wire::Stripes stripes;
    for (Worker& worker : workers_) {
      worker.stripe->await();
      worker.call.set_deadline(deadline);
      *names.Add() = worker.name;
      stripes.push_back(worker.stripe);
    }
    call.use_stripes(std::move(stripes));
    exchange();
    call.use_stripes({});
  } catch (const Error& error) {
    workers_.clear();
    // A balancer of whole connections has sent them to other nodes.
    if (are_new && error.reason() == "UNKNOWN_STRIPE") connection_.give_up_stripes();
    deadline.check();
    throw;
  }
}

}  // namespace sktune::client
