// From the matrices that a command names to handles in the server.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/arguments.h"
#include "matrix/io/matrix_file.h"

namespace sktune::cli {

/// Tuning and looking up need only the pattern, so they work whatever the values are. An LU's
/// pivots need the values too. `fingerprints` gives the cheapest handle for each that may have
/// plans.
enum class Upload : std::uint8_t { pattern, with_values, fingerprints };

/// The handles that a file's matrix needs for the command's purpose.
struct Handles {
  std::optional<client::Triangular> triangular;
  std::optional<client::Tridiagonal> tridiagonal;
  std::optional<client::Lu> lu;
  std::optional<client::Matrix> general;
  std::optional<client::Preconditioner> preconditioner;
  std::optional<client::Graph> graph;
  GraphFile names;  ///< Without its matrix.

  /// The matrix's own.
  [[nodiscard]] client::Handle& matrix();
};

/// `sequence` is the LU of an earlier file, if any. It is taken over, with its
/// pivots, if this matrix has no other entries.
Handles upload_for(const Arguments& arguments, const client::MatrixView& matrix, Upload upload,
                   const client::Client& client, std::optional<client::Lu>* sequence = nullptr);

using MatrixAction = std::function<void(const std::string& file, Handles& handles)>;

/// Reads and uploads each file and calls `action` on it. An error about one matrix is reported,
/// with rows counted as its file counts them, and the others still get their turn.
ExitStatus for_each_matrix(const std::vector<std::string>& files, Upload upload,
                           const Arguments& arguments, client::Client& client,
                           const MatrixAction& action);

/// The names, with each folder replaced by the matrix files under it, in order.
std::vector<std::string> expand_folders(const std::vector<std::string>& names);

/// Whether a FILE|FINGERPRINT is the latter. A file of that name comes first.
bool names_fingerprint(const std::string& word);

/// The plans of the one stored pattern whose fingerprint starts so. Throws if there are none, or
/// several such patterns.
std::vector<TuningRecord> plans_of_pattern(const std::string& prefix, client::Profiles profiles,
                                           const client::Client& client);

}  // namespace sktune::cli
