#include "server/rpc/stripe_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "matrix/fingerprint.h"
#include "proto/stripe.h"
#include "server/rpc/requests.h"
#include "server/rpc/shared_server.h"

namespace sktune::rpc {

void StripeTable::serve(Caller& caller, wire::Stream& stream) {
  read_request<v1::StripeMessage>(stream);
  v1::StripeMessage greeting;
  greeting.set_name(sha256(random_bytes()).substr(0, 32));
  const auto stripe = std::make_shared<wire::Stripe>(caller.line().hang_up);
  // As a job it runs once the stripe is listed, and its failure closes the stripe.
  stripe->start([&](wire::Stream& own) { own.write(greeting); });
  {
    const std::scoped_lock lock(mutex_);
    std::erase_if(open_, [](const auto& entry) { return entry.second.expired(); });
    open_[{caller.identity().name, greeting.name()}] = stripe;
  }
  stripe->serve(
      [&](const wire::Stripe::Job& job) {
        const Caller::Work work(caller);
        job(stream);
      },
      caller.line().is_abandoned);
}

wire::Stripes StripeTable::find(const Caller& caller,
                                const google::protobuf::RepeatedPtrField<std::string>& names) {
  constexpr int max_stripes = 15;
  wire::Stripes found;
  for (const std::string& name : names) {
    if (names.size() > max_stripes || std::ranges::count(names, name) > 1) {
      refuse("BAD_OPTION", fmt::format("a request names up to {} different stripes", max_stripes));
    }
    const std::scoped_lock lock(mutex_);
    const auto entry = open_.find({caller.identity().name, name});
    if (entry == open_.end() || !found.emplace_back(entry->second.lock())) {
      throw Error(Code::unavailable, "UNKNOWN_STRIPE",
                  "the server has no such stripe: it has ended, or has reached another node");
    }
  }
  return found;
}

}  // namespace sktune::rpc
