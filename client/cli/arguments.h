// The command line, parsed and checked.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "server/rpc/server.h"
#include "sktune/client.h"

namespace sktune::cli {

enum ExitStatus : std::uint8_t { done = 0, failed = 1, wrong_usage = 2 };

struct Arguments;
using Command = ExitStatus (*)(const Arguments&, client::Client&);

struct Arguments {
  Command command = nullptr;
  std::string server;  ///< Empty: start `embedded` in this process.
  ServerOptions embedded;
  bool json = false;

  std::vector<std::string> inputs;  ///< Files, folders or fingerprints, as the command takes.
  std::string output;               ///< `-o`, or `--html`.

  client::TriangularOptions matrix;
  client::Use use;

  client::Effort effort = client::Effort::normal;
  bool force = false;

  std::string right_hand_sides;
  int repeat = 1;
  bool verify = false;

  bool csv = false;
  std::string location = "host";

  std::string fingerprint;  ///< The prefix that `list` and `export` keep to.
  bool all = false;
};

/// Returns a status instead where it has already printed the help or a mistake.
std::variant<Arguments, ExitStatus> parse_arguments(int count, char** words);

/// Whether a word can be the start of a fingerprint: 4 to 64 lower-case hex digits.
bool is_fingerprint_prefix(const std::string& word);

}  // namespace sktune::cli
