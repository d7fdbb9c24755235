#include "proto/stream.h"

#include <google/protobuf/message_lite.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "sktune/error.h"

namespace sktune::wire {
namespace {

static_assert(std::endian::native == std::endian::little, "arrays travel as they lie in memory");

/// `bytes data = 15`, in every message that has it.
constexpr char data_tag = (15 << 3) | 2;

/// Up to this, arrays ride in the first message: copying them costs less than a second write.
constexpr std::size_t inline_bytes = 64 << 10;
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

/// The thread that reads an array also drains the socket, which sets the pace. This one copies out
/// what that has received.
class Stream::Copier {
 public:
  /// Takes all of `chunk`, unless it is behind.
  bool offer(Unread& chunk, std::span<std::byte> destination) {
    constexpr std::size_t most_waiting = 4;
    std::unique_lock lock(mutex_);
    if (waiting_.size() == most_waiting) return false;
    waiting_.emplace_back(std::exchange(chunk, {}), destination);
    ++unfinished_;
    lock.unlock();
    offered_.notify_one();
    return true;
  }

  /// Returns once all that was taken is in place. A chunk is copied sooner than a sleeper wakes.
  void finish() {
    std::unique_lock lock(mutex_);
    while (!waiting_.empty()) copy_next(lock);
    lock.unlock();
    while (unfinished_ > 0) std::this_thread::yield();
  }

 private:
  void copy_next(std::unique_lock<std::mutex>& lock) {
    auto [chunk, destination] = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    chunk.take(destination);
    --unfinished_;
    lock.lock();
  }

  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (offered_.wait(lock, stop, [&] { return !waiting_.empty(); })) copy_next(lock);
  }

  std::mutex mutex_;
  std::condition_variable_any offered_;
  std::deque<std::pair<Unread, std::span<std::byte>>> waiting_;
  std::atomic<int> unfinished_ = 0;
  std::jthread thread_{[this](const std::stop_token& stop) { work(stop); }};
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
}

void Stream::read_bytes(std::span<std::byte> destination) {
  constexpr std::size_t least_shared_bytes = 2 << 20;
  if (!copier_ && destination.size() >= least_shared_bytes) copier_ = std::make_unique<Copier>();
  const auto finish = [](Copier* busy) { busy->finish(); };
  const std::unique_ptr<Copier, decltype(finish)> copier(copier_.get(), finish);
  while (!(destination = unread_->take(destination)).empty()) {
    grpc::ByteBuffer message;
    if (!receive(message)) refuse("LENGTH_MISMATCH", "the data ends before its declared length");
    unread_->assign(message);
    unread_->skip_data_prefix();
    const std::size_t size = unread_->size();
    if (copier && size < destination.size() && copier->offer(*unread_, destination.first(size))) {
      destination = destination.subspan(size);
    }
  }
}

void Stream::end_bytes() {
  if (unread_->size() > 0) refuse("LENGTH_MISMATCH", "there is more data than was declared");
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

  for (Bytes rest : arrays) {
    while (!rest.empty()) {
      const Bytes chunk = rest.first(std::min(rest.size(), chunk_bytes));
      const std::array slices{grpc::Slice(data_prefix(chunk.size())),
                              owner ? slice_of(chunk.data(), chunk.size(),
                                               std::make_unique<std::shared_ptr<const void>>(owner))
                                    : grpc::Slice(chunk.data(), chunk.size())};
      send(grpc::ByteBuffer(slices.data(), slices.size()));
      rest = rest.subspan(chunk.size());
    }
  }
}

}  // namespace sktune::wire
