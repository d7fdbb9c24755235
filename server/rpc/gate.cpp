#include "server/rpc/gate.h"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <sstream>

#include "matrix/fingerprint.h"
#include "proto/secrets.h"
#include "sktune/error.h"

namespace sktune::rpc {
namespace {

constexpr std::string_view local_name = "local";
constexpr std::string_view anonymous_name = "anonymous";
constexpr std::size_t least_token_bytes = 16;

bool is_reserved(std::string_view name) {
  return name == local_name || name == anonymous_name;
}

[[noreturn]] void turn_away(const char* cause) {
  throw Error(Code::unauthenticated, "UNAUTHENTICATED", cause);
}

std::map<std::string, std::string> read_tokens(const std::string& file) {
  std::map<std::string, std::string> names;
  std::istringstream lines(wire::read_secret(file));
  int number = 0;
  const auto require = [&](bool holds, std::string_view rule) {
    if (!holds) wire::refuse_credentials(fmt::format("{}, line {}: {}", file, number, rule));
  };
  for (std::string line; ++number, std::getline(lines, line);) {
    std::string name;
    std::string token;
    std::string more;
    std::istringstream(line) >> name >> token >> more;
    if (name.empty() || name.starts_with('#')) continue;
    require(!token.empty() && more.empty(), "a line is a name and a token");
    require(token.size() >= least_token_bytes, "a token has at least 16 characters");
    require(!is_reserved(name), "the names local and anonymous are taken");
    require(names.emplace(sha256(token), name).second, "an earlier line has this token");
  }
  require(!names.empty(), "the file ends without a token");
  return names;
}

}  // namespace

Gate::Gate(const SecurityOptions& options) : options_(options) {
  if (options.certificate_file.empty() != options.key_file.empty()) {
    wire::refuse_credentials("--tls-cert and --tls-key go together");
  }
  if (!options.client_ca_file.empty() && !options.has_tls()) {
    wire::refuse_credentials("--client-ca needs --tls-cert and --tls-key");
  }
  if (!options.tokens_file.empty()) names_ = read_tokens(options.tokens_file);
}

Identity Gate::identify(const Evidence& evidence) const {
  const auto known_as = [&](std::string_view name) {
    return Identity{std::string(name), std::ranges::count(options_.administrators, name) > 0,
                    !is_reserved(name)};
  };
  if (!names_.empty() && !evidence.authorization.empty()) {
    constexpr std::string_view scheme = "Bearer ";
    const std::string header(evidence.authorization);
    const auto found = strncasecmp(header.c_str(), scheme.begin(), scheme.size()) == 0
                           ? names_.find(sha256(evidence.authorization.substr(scheme.size())))
                           : names_.end();
    if (found == names_.end()) turn_away("the server does not know this token");
    return known_as(found->second);
  }
  if (!options_.client_ca_file.empty() && !evidence.certified_name.empty()) {
    if (is_reserved(evidence.certified_name)) turn_away("the certificate's name is reserved");
    return known_as(evidence.certified_name);
  }
  if (!names_.empty()) turn_away("the server needs a token");
  if (evidence.is_local) return known_as(local_name);
  if (options_.authenticates()) turn_away("the server needs a client certificate with a name");
  return known_as(anonymous_name);
}

}  // namespace sktune::rpc
