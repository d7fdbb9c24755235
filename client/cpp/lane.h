// A lane carries one handle's vectors to the server and back, one request at a time.
#pragma once

#include <functional>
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

/// What goes with a request, and what comes back. x overlaps neither b nor `initial`.
struct Cargo {
  wire::Bytes b;
  wire::Bytes initial;
  std::span<std::byte> x;
  v1::Array x_array;  ///< Describes x.
  std::function<void(const v1::TaskProgress&)> on_progress;
  wire::Bytes values;

  /// Says whether the reply only reports progress, and passes that on.
  [[nodiscard]] bool takes_progress(const v1::SolveReply& reply) const {
    if (reply.has_progress() && on_progress) on_progress(reply.progress());
    return reply.has_progress();
  }
};

/// A call that throws leaves the lane unusable. A reply with a `failure` does not.
class Lane {
 public:
  virtual ~Lane() = default;

  [[nodiscard]] virtual bool is_shared() const = 0;
  /// `request` describes b, `initial` and `values`, and lacks the handle.
  virtual v1::SolveReply solve(v1::SolveRequest request, const Cargo& cargo,
                               const Deadline& deadline) = 0;
  virtual v1::SolveReply update_values(const Values& values, const Deadline& deadline) = 0;
};

/// Through gRPC. The target must outlive the lane.
std::unique_ptr<Lane> open_stream_lane(const Target& target);

/// Through shared memory, or null if the server can't be reached that way.
std::unique_ptr<Lane> open_shared_lane(const Target& target, const Deadline& deadline);

}  // namespace sktune::client
