// Messages, and the arrays that follow them, on either end of a gRPC call.
//
// Protobuf would copy an array into a string, and that string into a buffer. So the messages that
// hold only `data` are framed here, and an array's bytes move between its own memory and gRPC's.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace google::protobuf {
class MessageLite;
}
namespace grpc {
class ByteBuffer;
}

namespace sktune::wire {

using Bytes = std::span<const std::byte>;

class Stripe;
using Stripes = std::vector<std::shared_ptr<Stripe>>;

inline constexpr std::size_t stripe_block_bytes = 1 << 20;

/// One thread may read while another writes.
class Stream {
 public:
  Stream();
  virtual ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  /// From now on they carry their share of every message's arrays, in both directions.
  void use_stripes(Stripes stripes) { stripes_ = std::move(stripes); }

  /// Reads the next message, or returns false at the end. Its `data` is left for `read_bytes`.
  template <class Message>
  [[nodiscard]] bool read(Message& message) {
    if (!parse_next(message)) return false;
    if constexpr (requires { message.mutable_data(); }) {
      start_bytes(std::move(*message.mutable_data()));
    }
    return true;
  }
  /// Fills `destination` with the next bytes of the arrays. Too few is LENGTH_MISMATCH.
  void read_bytes(std::span<std::byte> destination);
  /// Call it after the last array: bytes left over are LENGTH_MISMATCH.
  void end_bytes();

  /// Writes a message and then its arrays. With an `owner`, which gRPC holds for as long as it
  /// reads them, they are not copied. Stripes may still be sending theirs when it returns.
  void write(const google::protobuf::MessageLite& message, std::initializer_list<Bytes> arrays = {},
             const std::shared_ptr<const void>& owner = nullptr);

 protected:
  /// False at the end of the stream.
  virtual bool receive(grpc::ByteBuffer& message) = 0;
  /// Throws if the call is over.
  virtual void send(const grpc::ByteBuffer& message) = 0;

 private:
  class Unread;

  bool parse_next(google::protobuf::MessageLite& message);
  void start_bytes(std::string data);
  void read_own(std::span<std::byte> destination);
  void write_own(Bytes bytes, const std::shared_ptr<const void>& owner);

  std::unique_ptr<Unread> unread_;
  Stripes stripes_;
  std::size_t dealt_bytes_ = 0;    ///< Of the arrays that are being read.
  bool is_first_message_ = false;  ///< Whether that is what is unread.
};

}  // namespace sktune::wire
