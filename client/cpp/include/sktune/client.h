// The C++ client of sktuned. This header brings in all of it.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sktune/error.h"         // IWYU pragma: export
#include "sktune/handle.h"        // IWYU pragma: export
#include "sktune/plan_file.h"     // IWYU pragma: export
#include "sktune/shared_array.h"  // IWYU pragma: export
#include "sktune/types.h"         // IWYU pragma: export

namespace grpc {
class Channel;
}

namespace sktune::client {

class Connection;

/// For a server that asks for them. A file that is left empty is the one that its variable names.
struct Credentials {
  /// Speak TLS over TCP, as any of the next three files also implies.
  bool tls = false;
  std::string server_ca_file = {};    ///< $SKTUNE_SERVER_CA. Without it, the system's CAs.
  std::string certificate_file = {};  ///< $SKTUNE_CLIENT_CERT
  std::string key_file = {};          ///< $SKTUNE_CLIENT_KEY
  std::string token_file = {};        ///< $SKTUNE_TOKEN_FILE
  /// In place of the file's. Neither is sent beyond loopback without TLS.
  std::string token = {};
};

struct ClientOptions {
  /// "unix:PATH" or "HOST:PORT". Empty: $SKTUNE_SERVER, or else the daemon's default socket.
  std::string address = {};
  /// A channel to use instead of an address, such as that of a server in this process.
  std::shared_ptr<grpc::Channel> channel = {};
  /// Pass vectors and values through shared memory where the server is on this host.
  bool shared_memory = true;
  /// From 1 to 16. Large arrays that go through gRPC are spread over so many.
  int connections = 4;
  /// How long a call keeps trying a server that has answered before and is now away. One that has
  /// never answered is UNAVAILABLE at once.
  std::chrono::milliseconds retry_time = std::chrono::seconds(10);
  Credentials credentials = {};
};

enum class Profiles : std::uint8_t { omit, include };

/// Connects on its first call. Copies share the connection. Every call is thread-safe and reports
/// failure by `sktune::Error`.
class Client {
 public:
  /// Throws BAD_ADDRESS, BAD_CREDENTIALS or BAD_OPTION.
  explicit Client(const ClientOptions& options = {});

  /// Sends a triangular matrix, which the server validates and analyses.
  [[nodiscard]] Triangular triangular(const MatrixView& matrix,
                                      const TriangularOptions& options = {},
                                      const CallOptions& call = {}) const;

  /// Sends a square matrix with its values, which the server factors.
  [[nodiscard]] Lu lu(const MatrixView& matrix, const LuOptions& options = {},
                      const CallOptions& call = {}) const;

  /// Sends tridiagonal systems as their lower diagonals, then their diagonals, then their upper
  /// diagonals, each laid out like b. A system's first lower and last upper entries are ignored.
  [[nodiscard]] Tridiagonal tridiagonal(Values diagonals, const TridiagonalOptions& options = {},
                                        const CallOptions& call = {}) const;
  /// Likewise, as one sparse matrix of all their rows.
  [[nodiscard]] Tridiagonal tridiagonal(const MatrixView& matrix,
                                        const TridiagonalOptions& options = {},
                                        const CallOptions& call = {}) const;

  /// Sends a square matrix's pattern, in which entry (i, j) is an edge from i to j.
  [[nodiscard]] Graph graph(const MatrixView& matrix, const GraphOptions& options = {},
                            const CallOptions& call = {}) const;

  /// Sends a matrix of any shape, to multiply by and to iterate on.
  [[nodiscard]] Matrix matrix(const MatrixView& matrix, const MatrixOptions& options = {},
                              const CallOptions& call = {}) const;

  /// Has the server compute a preconditioner from a matrix.
  [[nodiscard]] Preconditioner preconditioner(const MatrixView& matrix, PreconditionerKind kind,
                                              const PreconditionerOptions& options = {},
                                              const CallOptions& call = {}) const;
  /// Sends the caller's own. Its values are L's, then U's, then a 1 for each of the places.
  [[nodiscard]] Preconditioner preconditioner(const Factors& factors,
                                              const PreconditionerOptions& options = {},
                                              const CallOptions& call = {}) const;

  /// The stored plans, of any machine, whose fingerprint starts so; oldest first.
  [[nodiscard]] std::vector<TuningRecord> list_plans(std::string_view fingerprint_prefix = {},
                                                     Profiles profiles = Profiles::omit,
                                                     const CallOptions& call = {}) const;
  /// Removes those plans (all, for an empty prefix) and returns how many there were.
  std::int64_t forget_plans(std::string_view fingerprint_prefix, const CallOptions& call = {});
  /// Stores all of the records or, with BAD_PLAN, none.
  void import_plans(std::span<const TuningRecord> records, const CallOptions& call = {});

  [[nodiscard]] Hardware hardware(const CallOptions& call = {}) const;

 private:
  std::shared_ptr<Connection> connection_;
};

}  // namespace sktune::client
