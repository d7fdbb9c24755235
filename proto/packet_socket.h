// The Unix socket of shared memory: one protobuf message a packet, with at most one descriptor.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "proto/descriptor.h"

namespace google::protobuf {
class MessageLite;
}

namespace sktune::wire {

/// A name is a path, or begins with a zero byte and is abstract.
class PacketSocket {
 public:
  static PacketSocket listen(const std::string& name);
  /// Nothing if no one listens there. Never waits.
  static std::optional<PacketSocket> connect(const std::string& name);
  /// Waits for a connection. Nothing after `shut_down`, or while descriptors are exhausted.
  [[nodiscard]] std::optional<PacketSocket> accept() const;

  /// False once the other end has gone.
  [[nodiscard]] bool send(const google::protobuf::MessageLite& message,
                          const Descriptor& attached = Descriptor()) const;
  /// Waits for a packet. False at the end, and for a packet that is not such a message.
  [[nodiscard]] bool receive(google::protobuf::MessageLite& message,
                             Descriptor* attached = nullptr) const;
  /// Whether `receive` has something to report before the deadline.
  [[nodiscard]] bool wait_until(std::chrono::steady_clock::time_point deadline) const;

  /// Whether either end has closed it. Never waits.
  [[nodiscard]] bool has_hung_up() const;

  /// Ends every wait, on any thread.
  void shut_down() const;

 private:
  explicit PacketSocket(Descriptor socket) : socket_(std::move(socket)) {}

  Descriptor socket_;
};

}  // namespace sktune::wire
