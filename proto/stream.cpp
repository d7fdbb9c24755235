#include "proto/stream.h"

#include <google/protobuf/message_lite.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>
#include <vector>

#include "proto/stripe.h"
#include "sktune/error.h"

namespace sktune::wire {
namespace {

static_assert(std::endian::native == std::endian::little, "arrays travel as they lie in memory");

/// `bytes data = 15`, in every message that has it.
constexpr char data_tag = (15 << 3) | 2;

/// Up to this, arrays ride in the first message: copying them costs less than a second write.
constexpr std::size_t inline_bytes = 256 << 10;
/// Smaller chunks cost more calls. Larger ones leave the receiver's cache before it copies them
/// out.
constexpr std::size_t chunk_bytes = 256 << 10;

/// What precedes that many bytes of `data`: the tag, and the length as a varint.
std::string data_prefix(std::size_t size) {
  std::string prefix(1, data_tag);
  for (; size >= 0x80; size >>= 7) prefix += static_cast<char>(size | 0x80);
  return prefix += static_cast<char>(size);
}

template <class Owner>
grpc::Slice slice_of(const void* bytes, std::size_t size, std::unique_ptr<Owner> owner) {
  // gRPC only reads it.
  return {const_cast<void*>(bytes), size, [](void* held) { delete static_cast<Owner*>(held); },
          owner.release()};
}

grpc::Slice slice_of(std::string text) {
  auto owner = std::make_unique<std::string>(std::move(text));
  const std::string& held = *owner;
  return slice_of(held.data(), held.size(), std::move(owner));
}

/// Calls `body` on those parts of an array, which begins at `position`, that are dealt to one of
/// `count` calls.
template <class Span>
void for_share(Span array, std::size_t position, std::size_t call, std::size_t count,
               const auto& body) {
  while (!array.empty()) {
    const std::size_t size =
        std::min(array.size(), stripe_block_bytes - (position % stripe_block_bytes));
    if (position / stripe_block_bytes % count == call) body(array.first(size));
    array = array.subspan(size);
    position += size;
  }
}

[[noreturn]] void refuse(const char* reason, const char* cause) {
  throw Error(Code::invalid_argument, reason, cause);
}

}  // namespace

/// The rest of the latest message.
class Stream::Unread {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }

  void assign(const grpc::ByteBuffer& message) {
    std::ignore = message.Dump(&slices_);
    size_ = message.Length();
    slice_ = offset_ = 0;
  }

  /// Moves bytes out until `destination` is full or none is left, and returns the unfilled part.
  std::span<std::byte> take(std::span<std::byte> destination) {
    while (!destination.empty() && size_ > 0) {
      const grpc::Slice& slice = slices_[slice_];
      const std::size_t count = std::min(destination.size(), slice.size() - offset_);
      std::memcpy(destination.data(), slice.begin() + offset_, count);
      destination = destination.subspan(count);
      size_ -= count;
      offset_ += count;
      if (offset_ == slice.size()) {
        ++slice_;
        offset_ = 0;
      }
    }
    // Within one process these are the sender's own memory, which it waits to get back.
    if (size_ == 0) slices_.clear();
    return destination;
  }

  /// Leaves the bytes of a message that holds only `data`.
  void skip_data_prefix() {
    if (size_ == 0) return;
    std::string prefix;
    while (size_ > 0 && prefix.size() < 6 && prefix != data_prefix(size_)) {
      take(std::as_writable_bytes(std::span(&prefix.append(1, '\0').back(), 1)));
    }
    if (prefix != data_prefix(size_)) {
      refuse("LENGTH_MISMATCH", "a message with more than `data` came before the arrays' end");
    }
  }

 private:
  std::vector<grpc::Slice> slices_;
  std::size_t slice_ = 0;
  std::size_t offset_ = 0;
  std::size_t size_ = 0;
};

Stream::Stream() : unread_(std::make_unique<Unread>()) {}
Stream::~Stream() = default;

bool Stream::parse_next(google::protobuf::MessageLite& message) {
  grpc::ByteBuffer buffer;
  if (!receive(buffer)) return false;
  grpc::ProtoBufferReader reader(&buffer);
  if (!message.ParseFromZeroCopyStream(&reader)) {
    throw Error(Code::invalid_argument, "BAD_MESSAGE", "this is no " + message.GetTypeName());
  }
  return true;
}

void Stream::start_bytes(std::string data) {
  const grpc::Slice slice = slice_of(std::move(data));
  unread_->assign(grpc::ByteBuffer(&slice, 1));
  is_first_message_ = true;
  dealt_bytes_ = 0;
}

void Stream::read_own(std::span<std::byte> destination) {
  while (!(destination = unread_->take(destination)).empty()) {
    grpc::ByteBuffer message;
    if (!receive(message)) refuse("LENGTH_MISMATCH", "the data ends before its declared length");
    unread_->assign(message);
    unread_->skip_data_prefix();
    is_first_message_ = false;
  }
}

void Stream::read_bytes(std::span<std::byte> destination) {
  if (is_first_message_) destination = unread_->take(destination);
  if (destination.empty()) return;
  const std::size_t position = std::exchange(dealt_bytes_, dealt_bytes_ + destination.size());
  const auto share = [&](std::size_t call) {
    return [=, count = stripes_.size() + 1](Stream& stream) {
      for_share(destination, position, call, count, [&](auto part) { stream.read_own(part); });
    };
  };
  std::vector<std::future<void>> others;
  try {
    for (const auto& stripe : stripes_) others.push_back(stripe->start(share(others.size() + 1)));
    share(0)(*this);
    for (std::future<void>& other : others) other.get();
  } catch (...) {
    for (const auto& stripe : stripes_) stripe->close();
    for (const auto& stripe : stripes_) stripe->await();  // They may be writing `destination`.
    throw;
  }
}

void Stream::end_bytes() {
  if (unread_->size() > 0) refuse("LENGTH_MISMATCH", "there is more data than was declared");
}

void Stream::write_own(Bytes bytes, const std::shared_ptr<const void>& owner) {
  while (!bytes.empty()) {
    const Bytes chunk = bytes.first(std::min(bytes.size(), chunk_bytes));
    const std::array slices{grpc::Slice(data_prefix(chunk.size())),
                            owner ? slice_of(chunk.data(), chunk.size(),
                                             std::make_unique<std::shared_ptr<const void>>(owner))
                                  : grpc::Slice(chunk.data(), chunk.size())};
    send(grpc::ByteBuffer(slices.data(), slices.size()));
    bytes = bytes.subspan(chunk.size());
  }
}

void Stream::write(const google::protobuf::MessageLite& message,
                   std::initializer_list<Bytes> arrays, const std::shared_ptr<const void>& owner) {
  std::size_t total = 0;
  for (const Bytes array : arrays) total += array.size();

  std::string first = message.SerializeAsString();
  if (total > 0 && total <= inline_bytes) {
    first += data_prefix(total);
    for (const Bytes array : arrays) {
      first.append(reinterpret_cast<const char*>(array.data()), array.size());
    }
  }
  const grpc::Slice head = slice_of(std::move(first));
  send(grpc::ByteBuffer(&head, 1));
  if (total <= inline_bytes) return;

  const auto share = [&](std::size_t call) {
    return [=, all = std::vector(arrays), count = stripes_.size() + 1](Stream& stream) {
      for (std::size_t position = 0; const Bytes array : all) {
        for_share(array, position, call, count, [&](Bytes part) { stream.write_own(part, owner); });
        position += array.size();
      }
    };
  };
  // The reader learns of a stripe's failure. To wait for them here could be to miss its refusal.
  for (std::size_t call = 0; const auto& stripe : stripes_) stripe->start(share(++call));
  share(0)(*this);
}

}  // namespace sktune::wire
