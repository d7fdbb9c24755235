#include "proto/packet_socket.h"

#include <fcntl.h>
#include <google/protobuf/message_lite.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace sktune::wire {
namespace {

constexpr std::size_t max_packet_bytes = 4096;

/// Calls `bind` or `connect`.
bool at_name(const Descriptor& socket, const std::string& name,
             int (*call)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  const std::size_t length = name.copy(address.sun_path, sizeof address.sun_path - 1);
  return length == name.size() &&
         call(socket.number(), reinterpret_cast<const sockaddr*>(&address),
              static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + length)) == 0;
}

/// The room for one descriptor and no more: the kernel closes any others that were sent.
struct Envelope {
  Envelope(char* bytes, std::size_t size) : content{.iov_base = bytes, .iov_len = size} {
    header.msg_iov = &content;
    header.msg_iovlen = 1;
  }
  void make_room_for_descriptor() {
    header.msg_control = control.data();
    header.msg_controllen = CMSG_LEN(sizeof(int));
  }

  iovec content;
  msghdr header{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
};

}  // namespace

PacketSocket PacketSocket::listen(const std::string& name) {
  Descriptor socket(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  if (!at_name(socket, name, ::bind) || ::listen(socket.number(), SOMAXCONN) != 0) {
    throw system_failure("the socket for shared memory can't be opened");
  }
  return PacketSocket(std::move(socket));
}

std::optional<PacketSocket> PacketSocket::connect(const std::string& name) {
  Descriptor socket(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!at_name(socket, name, ::connect) || fcntl(socket.number(), F_SETFL, 0) != 0) return {};
  return PacketSocket(std::move(socket));
}

std::optional<PacketSocket> PacketSocket::accept() const {
  Descriptor socket(accept4(socket_.number(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!socket) return {};
  return PacketSocket(std::move(socket));
}

bool PacketSocket::send(const google::protobuf::MessageLite& message,
                        const Descriptor& attached) const {
  std::string packet = message.SerializeAsString();
  // An empty packet would read as the end. This is an empty `data`, which changes no message.
  if (packet.empty()) packet = {'\x7a', '\0'};
  Envelope envelope(packet.data(), packet.size());
  if (attached) {
    envelope.make_room_for_descriptor();
    cmsghdr* control = CMSG_FIRSTHDR(&envelope.header);
    control->cmsg_len = CMSG_LEN(sizeof(int));
    control->cmsg_level = SOL_SOCKET;
    control->cmsg_type = SCM_RIGHTS;
    const int number = attached.number();
    std::memcpy(CMSG_DATA(control), &number, sizeof number);
  }
  return TEMP_FAILURE_RETRY(sendmsg(socket_.number(), &envelope.header, MSG_NOSIGNAL)) >= 0;
}

bool PacketSocket::receive(google::protobuf::MessageLite& message, Descriptor* attached) const {
  std::array<char, max_packet_bytes> packet;
  Envelope envelope(packet.data(), packet.size());
  if (attached != nullptr) envelope.make_room_for_descriptor();
  const auto size =
      TEMP_FAILURE_RETRY(recvmsg(socket_.number(), &envelope.header, MSG_CMSG_CLOEXEC));
  if (size < 0) return false;
  if (attached != nullptr) {
    int number = -1;
    const cmsghdr* control = CMSG_FIRSTHDR(&envelope.header);
    if (control != nullptr && control->cmsg_type == SCM_RIGHTS) {
      std::memcpy(&number, CMSG_DATA(control), sizeof number);
    }
    *attached = Descriptor(number);
  }
  return size > 0 && (envelope.header.msg_flags & MSG_TRUNC) == 0 &&
         message.ParseFromArray(packet.data(), static_cast<int>(size));
}

bool PacketSocket::wait_until(std::chrono::steady_clock::time_point deadline) const {
  using std::chrono::milliseconds;
  pollfd wanted{.fd = socket_.number(), .events = POLLIN, .revents = 0};
  while (true) {
    const auto left = std::chrono::ceil<milliseconds>(deadline - std::chrono::steady_clock::now());
    const auto slice = std::clamp<milliseconds>(left, milliseconds(0), std::chrono::hours(1));
    if (poll(&wanted, 1, static_cast<int>(slice.count())) > 0) return true;
    if (slice.count() == 0) return false;
  }
}

bool PacketSocket::has_hung_up() const {
  pollfd wanted{.fd = socket_.number(), .events = 0, .revents = 0};
  return poll(&wanted, 1, 0) > 0;
}

void PacketSocket::shut_down() const {
  shutdown(socket_.number(), SHUT_RDWR);
}

}  // namespace sktune::wire
