#include "bench/service/scrape.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <string_view>
#include <system_error>

namespace sktune::bench {
namespace {

std::string after(const std::string& text, const std::string& mark) {
  const std::size_t place = text.find(mark);
  if (place == text.npos) throw std::runtime_error("the daemon never says '" + mark + "'");
  return text.substr(place + mark.size());
}

std::string scrape(std::uint16_t port) {
  constexpr std::string_view request = "GET /metrics HTTP/1.0\r\n\r\n";
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  const int line = socket(AF_INET, SOCK_STREAM, 0);
  if (line < 0 || connect(line, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      send(line, request.data(), request.size(), 0) < 0) {
    throw std::system_error(errno, std::generic_category(), "reading the metrics");
  }
  std::string reply;
  std::array<char, 4096> piece{};
  for (ssize_t bytes = 0; (bytes = recv(line, piece.data(), piece.size(), 0)) > 0;) {
    reply.append(piece.data(), bytes);
  }
  close(line);
  return reply;
}

}  // namespace

double metric(const testing::Daemon& daemon, const std::string& name) {
  const int port = std::stoi(after(daemon.log(), "metrics are at http://127.0.0.1:"));
  return std::stod(after(scrape(port), "\nsktune_" + name + " "));
}

}  // namespace sktune::bench
