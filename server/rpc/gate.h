// Who a client is, and what it may do.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace sktune {

struct SecurityOptions {
  /// PEM files. With them every TCP address speaks TLS.
  std::string certificate_file = {};
  std::string key_file = {};
  std::string client_ca_file = {};  ///< A certificate that it signed names a client.
  std::string tokens_file = {};     ///< A line for each client: its name, and its token.
  std::vector<std::string> administrators = {"local"};
  bool is_open_to_anyone = false;  ///< Listen beyond loopback whatever is missing.

  [[nodiscard]] bool has_tls() const { return !certificate_file.empty(); }
  [[nodiscard]] bool authenticates() const {
    return !client_ca_file.empty() || !tokens_file.empty();
  }
};

namespace rpc {

/// What a call shows of itself.
struct Evidence {
  bool is_local = false;  ///< It came by a Unix socket, or from within this process.
  std::string_view authorization = {};
  std::string_view certified_name = {};
};

struct Identity {
  std::string name;
  bool is_administrator = false;
  /// Otherwise it stands for everyone who came that way.
  bool is_one_client = false;
};

/// Thread-safe.
class Gate {
 public:
  /// Throws BAD_CREDENTIALS for a file that is missing or malformed, without quoting it.
  explicit Gate(const SecurityOptions& options);

  /// Throws UNAUTHENTICATED.
  [[nodiscard]] Identity identify(const Evidence& evidence) const;

 private:
  SecurityOptions options_;
  /// By the token's SHA-256: looking that up takes a time that says nothing about the tokens.
  std::map<std::string, std::string> names_;
};

}  // namespace rpc
}  // namespace sktune
