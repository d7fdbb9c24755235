// One upload's life in one server: its handle and its lanes.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "client/cpp/lane.h"

namespace sktune::client {

/// Thread-safe.
class Session {
 public:
  explicit Session(Target target);
  /// Releases the handle, if the server answers within a second.
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  [[nodiscard]] const Target& target() const { return target_; }

  /// Runs `body` on a lane that no one else is using, and throws its reply's failure.
  v1::SolveReply on_lane(const Deadline& deadline,
                         const std::function<v1::SolveReply(Lane&)>& body);

  /// The server has lost the matrix, or may hold other values than the caller believes.
  std::atomic<bool> is_stale = false;

 private:
  /// Null where a new lane is to be opened.
  std::unique_ptr<Lane> take_turn(const Deadline& deadline);
  void end_turn(std::unique_ptr<Lane> lane);
  std::unique_ptr<Lane> open_lane(const Deadline& deadline);

  const Target target_;
  std::atomic<bool> can_share_ = true;
  std::mutex mutex_;
  std::condition_variable turn_ended_;
  int busy_lanes_ = 0;
  std::vector<std::unique_ptr<Lane>> idle_lanes_;
};

}  // namespace sktune::client
