// From a matrix to the handles that a command's purpose needs.
#pragma once

#include <cstdint>
#include <optional>

#include "client/cli/arguments.h"
#include "matrix/io/matrix_file.h"

namespace sktune::cli {

/// Tuning and looking up need only the pattern, so they work whatever the values are. An LU's
/// pivots need the values too.
enum class Upload : std::uint8_t { pattern, with_values };

struct Handles {
  std::optional<client::Triangular> triangular = {};
  std::optional<client::Tridiagonal> tridiagonal = {};
  std::optional<client::Lu> lu = {};
  std::optional<client::Matrix> general = {};
  std::optional<client::Preconditioner> preconditioner = {};
  std::optional<client::Graph> graph = {};
  GraphFile names = {};  ///< Without its matrix.

  /// The matrix's own.
  [[nodiscard]] client::Handle& matrix();
};

client::MatrixView view_of(const MatrixInput& matrix);

/// Sends matrices, one after another, as the arguments say.
class Uploader {
 public:
  Uploader(const Arguments& arguments, Upload upload, const client::Client& client);

  Handles upload(const client::MatrixView& matrix, Purpose purpose);
  /// Nothing if the matrix is not tridiagonal, or is better not treated so.
  std::optional<Handles> try_tridiagonal(const client::MatrixView& matrix);
  /// The next LU takes this one over, with its pivots, if its matrix has no other entries.
  void offer(client::Lu lu) { earlier_lu_ = std::move(lu); }

 private:
  Handles choose_direct(const client::MatrixView& matrix);
  client::Lu factor(const client::MatrixView& matrix);

  const Arguments& arguments_;
  Upload upload_;
  const client::Client& client_;
  client::TriangularOptions options_;  ///< With those that every kind of handle has.
  std::optional<client::Lu> earlier_lu_;
};

}  // namespace sktune::cli
