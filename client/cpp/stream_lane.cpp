#include <optional>

#include "client/cpp/lane.h"
#include "client/cpp/messages.h"

namespace sktune::client {
namespace {

class StreamLane final : public Lane {
 public:
  explicit StreamLane(const Target& target) : target_(target) {}

  [[nodiscard]] bool is_shared() const override { return false; }

  v1::SolveReply solve(v1::SolveRequest request, const Cargo& cargo,
                       const Deadline& deadline) override {
    if (!solves_) solves_.emplace(*target_.connection, "Solve", target_.routing_key, deadline);
    solves_->set_deadline(deadline);
    request.set_handle(target_.handle);
    solves_->request(request, {cargo.b, cargo.initial, cargo.values});
    auto reply = solves_->next_reply<v1::SolveReply>();
    while (cargo.takes_progress(reply)) reply = solves_->next_reply<v1::SolveReply>();
    if (!reply.has_failure()) solves_->read_bytes(cargo.x);
    solves_->end_bytes();
    return reply;
  }

  v1::SolveReply update_values(const Values& values, const Deadline& deadline) override {
    v1::UpdateValuesRequest request;
    request.set_handle(target_.handle);
    *request.mutable_values() = describe(values);
    Call call(*target_.connection, "UpdateValues", target_.routing_key, deadline);
    call.request(request, {bytes_of(values)});
    call.reply<v1::UpdateValuesReply>();
    return {};
  }

 private:
  const Target& target_;
  std::optional<Call> solves_;
};

}  // namespace

std::unique_ptr<Lane> open_stream_lane(const Target& target) {
  return std::make_unique<StreamLane>(target);
}

}  // namespace sktune::client
