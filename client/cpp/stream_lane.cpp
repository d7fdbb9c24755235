#include <algorithm>
#include <optional>

#include "client/cpp/lane.h"
#include "client/cpp/messages.h"
#include "client/cpp/stripes.h"

namespace sktune::client {
namespace {

class StreamLane final : public Lane {
 public:
  explicit StreamLane(const Target& target)
      : target_(target),
        stripes_(*target.connection, target.routing_key, Stripes::worth_keeping_bytes) {}

  [[nodiscard]] bool is_shared() const override { return false; }

  v1::SolveReply solve(v1::SolveRequest request, const Cargo& cargo,
                       const Deadline& deadline) override {
    if (!solves_) solves_.emplace(*target_.connection, "Solve", target_.routing_key, deadline);
    solves_->set_deadline(deadline);
    request.set_handle(target_.handle);
    const std::size_t sent_bytes = cargo.b.size() + cargo.initial.size() + cargo.values.size();
    v1::SolveReply reply;
    stripes_.carry(*solves_, *request.mutable_stripes(), std::max(sent_bytes, cargo.x.size()),
                   deadline, [&] {
                     solves_->request(request, {cargo.b, cargo.initial, cargo.values});
                     reply = solves_->next_reply<v1::SolveReply>();
                     while (cargo.takes_progress(reply))
                       reply = solves_->next_reply<v1::SolveReply>();
                     if (!reply.has_failure()) solves_->read_bytes(cargo.x);
                     solves_->end_bytes();
                   });
    return reply;
  }

  v1::SolveReply update_values(const Values& values, const Deadline& deadline) override {
    v1::UpdateValuesRequest request;
    request.set_handle(target_.handle);
    *request.mutable_values() = describe(values);
    send_arrays<v1::UpdateValuesReply>(*target_.connection, "UpdateValues", target_.routing_key,
                                       request, {bytes_of(values)}, deadline);
    return {};
  }

 private:
  const Target& target_;
  std::optional<Call> solves_;
  Stripes stripes_;  ///< They end first, since they hold the call's loan of the arrays.
};

}  // namespace

std::unique_ptr<Lane> open_stream_lane(const Target& target) {
  return std::make_unique<StreamLane>(target);
}

}  // namespace sktune::client
