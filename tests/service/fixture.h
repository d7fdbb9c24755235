// Small matrices with known answers, and a suite that runs once for each way to the server.
#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <span>
#include <vector>

#include "sktune/client.h"
#include "tests/service/daemon.h"
#include "tests/support/refusal.h"

namespace sktune::testing {

using Vector = std::vector<double>;

template <class Index = std::int32_t, class Real = double>
struct Matrix {
  client::Format format = client::Format::csr;
  std::int64_t size = 0;
  std::vector<Index> outer;
  std::vector<Index> inner;
  std::vector<Real> values;

  [[nodiscard]] client::MatrixView view() const {
    return {format, size, size, std::span(outer), std::span(inner), std::span(values)};
  }
};

/// [2 0 0; 2 4 0; 1 3 8], which takes (1, 2, 3) to (2, 10, 31).
inline Matrix<> small_lower() {
  return {
      .size = 3, .outer = {0, 1, 3, 6}, .inner = {0, 0, 1, 0, 1, 2}, .values = {2, 2, 4, 1, 3, 8}};
}

/// Ones on the diagonal and -1 below it: x is the running sum of b.
inline Matrix<> running_sum(int rows) {
  Matrix<> matrix{.size = rows, .outer = {0, 1}, .inner = {0}, .values = {1}};
  for (int row = 1; row < rows; ++row) {
    matrix.inner.insert(matrix.inner.end(), {row - 1, row});
    matrix.values.insert(matrix.values.end(), {-1, 1});
    matrix.outer.push_back(2 * row + 1);
  }
  return matrix;
}

/// Whether x is (step, 2 step, 3 step, ...).
inline bool counts_by(std::span<const double> x, double step) {
  for (std::size_t row = 0; row < x.size(); ++row) {
    if (x[row] != step * static_cast<double>(row + 1)) return false;
  }
  return true;
}

inline Vector solved(const client::Triangular& handle, const Vector& b,
                     const client::SolveOptions& options = {},
                     const client::CallOptions& call = {}) {
  Vector x(b.size());
  handle.solve(b, x, options, call);
  return x;
}

struct Transport {
  const char* name;
  bool is_tcp;
  bool is_shared;
};

inline void PrintTo(const Transport& transport, std::ostream* out) {
  *out << transport.name;
}

inline const auto every_transport =
    ::testing::Values(Transport{"unix_shared", false, true}, Transport{"tcp_shared", true, true},
                      Transport{"tcp_stream", true, false});

class ServiceTest : public ::testing::TestWithParam<Transport> {
 protected:
  [[nodiscard]] client::ClientOptions options() const {
    return {.address = GetParam().is_tcp ? daemon.tcp_address() : daemon.unix_address(),
            .shared_memory = GetParam().is_shared};
  }

  Daemon daemon;
  client::Client client{options()};
};

}  // namespace sktune::testing
