#include "proto/address.h"

#include <arpa/inet.h>

#include <charconv>
#include <cstdint>
#include <cstdlib>

namespace sktune::wire {

std::string variable(const char* name) {
  const char* value = secure_getenv(name);
  return value == nullptr ? "" : value;
}

std::string default_address() {
  const std::string runtime = variable("XDG_RUNTIME_DIR");
  const std::string folder = runtime.empty() ? variable("HOME") + "/.local/state/sktune" : runtime;
  return "unix:" + folder + "/sktune.sock";
}

std::optional<std::string> unix_path(std::string_view address) {
  for (const std::string_view scheme : {"unix://", "unix:"}) {
    if (address.starts_with(scheme)) return std::string(address.substr(scheme.size()));
  }
  return std::nullopt;
}

bool is_host_and_port(std::string_view address) {
  const std::size_t colon = address.rfind(':');
  if (colon == std::string_view::npos || address.find('/') != std::string_view::npos) return false;
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(address.begin() + colon + 1, address.end(), port);
  return error == std::errc() && end == address.end();
}

bool is_loopback(std::string_view address) {
  const std::string host(address.substr(0, address.rfind(':')));
  in_addr number{};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &number) == 1 && ntohl(number.s_addr) >> 24 == 127);
}

std::string grpc_target(std::string_view address) {
  const auto path = unix_path(address);
  if (!path) return std::string(address);
  std::string target = "unix:";
  for (const char letter : *path) {
    constexpr std::string_view digits = "0123456789ABCDEF";
    const auto code = static_cast<unsigned char>(letter);
    if (letter == '%' || letter == '?' || letter == '#') {
      target += {'%', digits[code / 16], digits[code % 16]};
    } else {
      target += letter;
    }
  }
  return target;
}

std::string shared_socket_beside(const std::string& path) {
  return path + ".shm";
}

std::string abstract_shared_socket(const std::string& suffix) {
  return '\0' + ("sktune-" + suffix);
}

}  // namespace sktune::wire
