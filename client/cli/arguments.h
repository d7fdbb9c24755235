// The command line, parsed and checked.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "server/rpc/server.h"
#include "sktune/client.h"

namespace sktune::cli {

enum ExitStatus : std::uint8_t { done = 0, failed = 1, wrong_usage = 2 };

/// What a matrix is for, as `--op` and `--method` say. `direct` is the first of the next three that
/// suits it.
enum class Purpose : std::uint8_t {
  direct,
  triangular,
  tridiagonal,
  lu,
  product,
  iteration,
  search
};

struct Arguments;
using Command = ExitStatus (*)(const Arguments&, client::Client&);

struct Arguments {
  Command command = nullptr;
  std::string server;  ///< Empty: start `embedded` in this process.
  client::Credentials credentials;
  ServerOptions embedded;
  bool json = false;

  std::vector<std::string> inputs;  ///< Files, folders or fingerprints, as the command takes.
  std::string output;               ///< `-o`, or `--html`.

  Purpose purpose = Purpose::direct;
  client::TriangularOptions matrix;
  client::Use use;
  client::Storage storage = client::Storage::automatic;
  std::optional<client::PreconditionerKind> preconditioner;
  IterationSettings iteration;
  LuSettings lu;
  bool undirected = false;
  std::int64_t source = 0;  ///< As the file names it.

  client::Effort effort = client::Effort::normal;
  bool force = false;

  std::string right_hand_sides;  ///< `-b`, or `-x` of a product.
  std::string initial;           ///< `--x0`, or `-y` of a product.
  double alpha = 1;
  double beta = 1;
  bool prints_residuals = false;
  int repeat = 1;
  bool verify = false;

  bool csv = false;
  std::string location = "host";

  std::string fingerprint;  ///< The prefix that `list` and `export` keep to.
  bool all = false;
};

/// Returns a status instead where it has already printed the help or a mistake.
std::variant<Arguments, ExitStatus> parse_arguments(int count, char** words);

}  // namespace sktune::cli
