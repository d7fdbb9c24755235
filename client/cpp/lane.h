// A lane carries one handle's vectors to the server and back, one request at a time.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "client/cpp/connection.h"
#include "sktune/v1/sktune.pb.h"

namespace sktune::client {

/// A handle as one server knows it.
struct Target {
  std::shared_ptr<Connection> connection;
  std::string routing_key;
  std::string handle;
};

/// A call that throws leaves the lane unusable. A reply with a `failure` does not.
class Lane {
 public:
  virtual ~Lane() = default;

  [[nodiscard]] virtual bool is_shared() const = 0;
  /// `request` describes b and lacks the handle. b and x don't overlap.
  virtual v1::SolveReply solve(v1::SolveRequest request, wire::Bytes b, std::span<std::byte> x,
                               const Deadline& deadline) = 0;
  virtual v1::SolveReply update_values(const Values& values, const Deadline& deadline) = 0;
};

/// Through gRPC. The target must outlive the lane.
std::unique_ptr<Lane> open_stream_lane(const Target& target);

/// Through shared memory, or null if the server can't be reached that way.
std::unique_ptr<Lane> open_shared_lane(const Target& target, const Deadline& deadline);

}  // namespace sktune::client
