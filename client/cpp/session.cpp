#include "client/cpp/session.h"

#include "proto/records.h"

namespace sktune::client {
namespace {

/// Each costs the server a thread and two vectors.
constexpr int max_lanes = 16;

}  // namespace

Session::Session(Target target) : target_(std::move(target)) {}

Session::~Session() {
  idle_lanes_.clear();
  try {
    v1::ReleaseRequest request;
    request.set_handle(target_.handle);
    Call call(*target_.connection, "Release", target_.routing_key,
              Deadline({.timeout = std::chrono::seconds(1)}));
    call.request(request);
    call.reply<v1::ReleaseReply>();
  } catch (const std::exception&) {
    return;  // A server that has gone has released everything.
  }
}

v1::SolveReply Session::on_lane(const Deadline& deadline,
                                const std::function<v1::SolveReply(Lane&)>& body) {
  std::unique_ptr<Lane> lane = take_turn(deadline);
  v1::SolveReply reply;
  try {
    if (!lane) lane = open_lane(deadline);
    reply = body(*lane);
  } catch (...) {
    end_turn(nullptr);
    throw;
  }
  end_turn(std::move(lane));
  if (reply.has_failure()) throw wire::decode(reply.failure());
  return reply;
}

std::unique_ptr<Lane> Session::take_turn(const Deadline& deadline) {
  std::unique_lock lock(mutex_);
  deadline.wait([&](Clock::time_point time) {
    return turn_ended_.wait_until(lock, time, [this] { return busy_lanes_ < max_lanes; });
  });
  ++busy_lanes_;
  if (idle_lanes_.empty()) return nullptr;
  std::unique_ptr<Lane> lane = std::move(idle_lanes_.back());
  idle_lanes_.pop_back();
  return lane;
}

void Session::end_turn(std::unique_ptr<Lane> lane) {
  const std::scoped_lock lock(mutex_);
  --busy_lanes_;
  turn_ended_.notify_one();
  if (lane) idle_lanes_.push_back(std::move(lane));
}

std::unique_ptr<Lane> Session::open_lane(const Deadline& deadline) {
  if (can_share_) {
    if (auto lane = open_shared_lane(target_, deadline)) return lane;
    can_share_ = false;
  }
  return open_stream_lane(target_);
}

}  // namespace sktune::client
