#include <algorithm>
#include <vector>

#include "client/cpp/lane.h"
#include "client/cpp/messages.h"
#include "client/cpp/parallel_copy.h"
#include "client/cpp/shared_region.h"
#include "proto/address.h"
#include "proto/packet_socket.h"

namespace sktune::client {
namespace {

using Region = std::shared_ptr<SharedRegion>;

/// Where an array lies for the server.
struct Place {
  Region region;
  const std::byte* start = nullptr;
};

Place place_of(wire::Bytes array) {
  return {find_shared_region(array), array.data()};
}

/// A region of the lane's own, for arrays that lie in ordinary memory.
Place stage(Region& staging, std::size_t size) {
  if (!staging || staging->mapping.bytes().size() < size) {
    staging.reset();
    staging = std::make_shared<SharedRegion>(std::max<std::size_t>(size, 1));
  }
  return {staging, staging->mapping.bytes().data()};
}

class SharedLane final : public Lane {
 public:
  SharedLane(std::shared_ptr<void> permit, wire::PacketSocket socket, std::size_t max_regions)
      : permit_(std::move(permit)), socket_(std::move(socket)), max_regions_(max_regions) {}

  [[nodiscard]] bool is_shared() const override { return true; }

  bool is_admitted(const v1::ShareMemoryReply& invitation, const Deadline& deadline) {
    v1::SharedRequest request;
    request.set_token(invitation.token());
    const auto greeting = try_exchange(request, deadline);
    return greeting && greeting->data() == invitation.proof();
  }

  v1::SolveReply solve(v1::SolveRequest request, const Cargo& cargo,
                       const Deadline& deadline) override {
    const std::span<std::byte> x = cargo.x;
    // The server finishes a solve that was given up, and must not write the caller's x then.
    Place result = deadline.can_end_early() || cargo.on_progress ? Place() : place_of(x);
    const bool is_staged = !result.region;
    if (is_staged) result = stage(output_, x.size());

    v1::SharedRequest packet;
    v1::SharedSolve& solve = *packet.mutable_solve();
    *solve.mutable_use() = request.use();
    *solve.mutable_b() = locate(offer(cargo.b, input_), request.b(), deadline);
    if (request.has_initial()) {
      *solve.mutable_initial() =
          locate(offer(cargo.initial, initial_), request.initial(), deadline);
    }
    if (request.has_values()) {
      *solve.mutable_values() = locate(offer(cargo.values, values_), request.values(), deadline);
    }
    *solve.mutable_x() = locate(result, cargo.x_array, deadline);
    if (request.has_task()) *solve.mutable_task() = request.task();
    solve.set_measure_error(request.measure_error());
    solve.set_verify(request.verify());
    detach_unused(deadline);
    v1::SolveReply reply = exchange(packet, deadline);
    while (cargo.takes_progress(reply)) reply = expect(try_receive(deadline));
    if (is_staged && !reply.has_failure()) parallel_copy({result.start, x.size()}, x.data());
    return reply;
  }

  v1::SolveReply update_values(const Values& values, const Deadline& deadline) override {
    v1::SharedRequest packet;
    *packet.mutable_update_values() =
        locate(offer(bytes_of(values), input_), describe(values), deadline);
    detach_unused(deadline);
    return exchange(packet, deadline);
  }

 private:
  struct Attachment {
    std::uint64_t number;
    std::weak_ptr<SharedRegion> region;
  };

  static Place offer(wire::Bytes array, Region& staging) {
    if (Place place = place_of(array); place.region) return place;
    Place place = stage(staging, array.size());
    parallel_copy(array, staging->mapping.bytes().data());
    return place;
  }

  v1::SharedArray locate(const Place& place, const v1::Array& array, const Deadline& deadline) {
    attach(place.region, deadline);
    v1::SharedArray message;
    message.set_region(place.region->number);
    message.set_offset_bytes(place.start - place.region->mapping.bytes().data());
    message.set_type(array.type());
    message.set_length(array.length());
    return message;
  }

  void attach(const Region& region, const Deadline& deadline) {
    const auto found = std::ranges::find(attached_, region->number, &Attachment::number);
    if (found != attached_.end()) {
      std::rotate(found, found + 1, attached_.end());
      return;
    }
    if (attached_.size() >= max_regions_) detach(0, deadline);
    v1::SharedRequest packet;
    packet.set_attach(region->number);
    const v1::SolveReply reply = exchange(packet, deadline, region->file);
    if (reply.has_failure()) throw wire::decode(reply.failure());
    attached_.push_back({region->number, region});
  }

  void detach(std::size_t index, const Deadline& deadline) {
    v1::SharedRequest packet;
    packet.set_detach(attached_[index].number);
    exchange(packet, deadline);
    attached_.erase(attached_.begin() + static_cast<std::ptrdiff_t>(index));
  }

  /// The server's mapping keeps a freed array's memory alive.
  void detach_unused(const Deadline& deadline) {
    for (std::size_t index = attached_.size(); index-- > 0;) {
      if (attached_[index].region.expired()) detach(index, deadline);
    }
  }

  std::optional<v1::SolveReply> try_exchange(const v1::SharedRequest& packet,
                                             const Deadline& deadline,
                                             const wire::Descriptor& file = wire::Descriptor()) {
    if (!socket_.send(packet, file)) return std::nullopt;
    return try_receive(deadline);
  }

  std::optional<v1::SolveReply> try_receive(const Deadline& deadline) {
    if (deadline.can_end_early()) {
      deadline.wait([this](Clock::time_point time) { return socket_.wait_until(time); });
    }
    v1::SolveReply reply;
    if (!socket_.receive(reply)) return std::nullopt;
    return reply;
  }

  v1::SolveReply exchange(const v1::SharedRequest& packet, const Deadline& deadline,
                          const wire::Descriptor& file = wire::Descriptor()) {
    return expect(try_exchange(packet, deadline, file));
  }

  static v1::SolveReply expect(std::optional<v1::SolveReply> reply) {
    if (reply) return *std::move(reply);
    throw Error(Code::unavailable, "UNAVAILABLE", "the server has closed the connection");
  }

  std::shared_ptr<void> permit_;
  wire::PacketSocket socket_;
  std::size_t max_regions_;
  std::vector<Attachment> attached_;  ///< The least recently used comes first.
  Region input_;
  Region initial_;
  Region values_;
  Region output_;
};

}  // namespace

std::unique_ptr<Lane> open_shared_lane(const Target& target, const Deadline& deadline) {
  auto permit = target.connection->permit_shared_lane();
  if (!permit) return nullptr;
  v1::ShareMemoryRequest request;
  request.set_handle(target.handle);
  v1::ShareMemoryReply invitation;
  try {
    Call call(*target.connection, "ShareMemory", target.routing_key, deadline);
    call.request(request);
    invitation = call.reply<v1::ShareMemoryReply>();
  } catch (const Error& error) {
    if (error.code() == Code::resource_exhausted) return nullptr;
    throw;
  }

  const auto path = wire::unix_path(target.connection->address());
  auto socket =
      wire::PacketSocket::connect(path ? wire::shared_socket_beside(*path)
                                       : wire::abstract_shared_socket(invitation.socket_suffix()));
  if (!socket) return nullptr;
  auto lane =
      std::make_unique<SharedLane>(std::move(permit), *std::move(socket), invitation.max_regions());
  return lane->is_admitted(invitation, deadline) ? std::move(lane) : nullptr;
}

}  // namespace sktune::client
