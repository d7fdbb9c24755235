// The C++ half of bench/clients/run.py. It prints one JSON object.
//
//   bench_clients UNIX_ADDRESS TCP_ADDRESS FILE|small|huge
#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

#include "bench/clients/csr.h"
#include "kernels/stopwatch.h"
#include "sktune/client.h"

namespace sktune::bench {
namespace {

using client::Client;
using client::Triangular;

/// A lower band whose rows sum to 1, so that it takes ones to ones.
Csr band(int rows, int width) {
  Buffer<int> offsets{0};
  for (int row = 0; row < rows; ++row) offsets.push_back(offsets.back() + std::min(row + 1, width));
  Buffer<int> columns(offsets.back());
  Buffer<double> values(offsets.back(), -1);
  for (int row = 0; row < rows; ++row) {
    const int length = offsets[row + 1] - offsets[row];
    std::iota(&columns[offsets[row]], &columns[offsets[row]] + length, row + 1 - length);
    values[offsets[row + 1] - 1] = length;
  }
  return {{rows, rows, std::move(offsets), std::move(columns)}, std::move(values)};
}

/// With its last index left out, a matrix crosses the wire and is refused before any analysis.
double transfer_seconds(const Client& client, client::MatrixView matrix) {
  std::visit([](auto& indices) { indices = indices.first(indices.size() - 1); }, matrix.inner);
  return seconds_of([&] {
    try {
      std::ignore = client.triangular(matrix, {.keep_copy = false});
    } catch (const Error& error) {
      if (error.reason() != "BAD_OFFSETS") throw;
    }
  });
}

Triangular time_uploads(const Client& client, const Csr& matrix, int count) {
  std::optional<Triangular> handle;
  std::vector<double> seconds(count);
  for (double& sample : seconds) {
    handle.reset();
    sample = seconds_of([&] { handle = client.triangular(matrix.view()); });
  }
  fmt::print(R"("rows": {}, "bytes": {}, "upload": {})", matrix.pattern.rows,
             (4 * matrix.pattern.row_offsets.size()) + (12 * matrix.values.size()),
             median(seconds));
  return std::move(handle).value();
}

struct Way {
  const char* name;
  const Triangular* handle;
  std::span<double> b;
  std::span<double> x;
  std::vector<double> calls = {};
  std::vector<double> overheads = {};  ///< Over the server's own time for the same solve.
};

/// The ways take turns, so that a slow spell falls on all of them.
void time_solves(std::span<Way> ways) {
  for (const Way& way : ways) {
    std::ranges::fill(way.b, 1);
    const bool is_shared = way.handle->solve(way.b, way.x, {.verify = true}).used_shared_memory;
    if (is_shared == (way.name == std::string_view("tcp"))) {
      throw std::runtime_error("the wrong transport");
    }
  }
  const std::vector<double> verified(ways[0].x.begin(), ways[0].x.end());
  for (const Way& way : ways) std::ranges::fill(way.x, 0);
  for (int round = 0; round < 5; ++round) {
    for (Way& way : ways) {
      way.handle->solve(way.b, way.x);
      const Stopwatch turn;
      for (int count = 0; count < 4 || turn.seconds() < 0.01; ++count) {
        const Stopwatch call;
        const double run_seconds = way.handle->solve(way.b, way.x).run_seconds;
        way.overheads.push_back(way.calls.emplace_back(call.seconds()) - run_seconds);
      }
    }
  }
  for (const Way& way : ways) {
    if (!std::ranges::equal(way.x, verified)) throw std::runtime_error("x changed between solves");
    fmt::print(R"(, "{0}": {1}, "{0}_overhead": {2})", way.name, median(way.calls),
               median(way.overheads));
  }
}

void measure(const Csr& matrix, const Client& local, const Client& tcp) {
  Triangular near = time_uploads(local, matrix, 3);
  const double transfer = transfer_seconds(local, matrix.view());
  fmt::print(R"(, "transfer": {}, "plan": {})", transfer,
             near.tune({.effort = client::Effort::quick}).record.value().plan_seconds);
  std::vector<double> b(matrix.pattern.rows);
  std::vector<double> x(b.size());
  std::vector<double> far_x(b.size());
  const client::SharedArray<double> shared_b(b.size());
  const client::SharedArray<double> shared_x(b.size());
  std::vector<Way> ways{{"shared", &near, shared_b, shared_x}, {"ordinary", &near, b, x}};
  std::optional<Triangular> far;
  if (b.size() <= 1 << 20) {
    ways.push_back({"tcp", &far.emplace(tcp.triangular(matrix.view())), b, far_x});
  }
  time_solves(ways);
}

/// Its values alone pass 2 GiB.
void send_huge(const Client& client) {
  const Csr matrix = band(2'200'000, 128);
  const Triangular handle = time_uploads(client, matrix, 1);
  const std::vector<double> ones(matrix.pattern.rows, 1);
  std::vector<double> x(ones.size());
  if (!(*handle.solve(ones, x, {.measure_error = true}).backward_error <= 128 * 0x1p-52)) {
    throw std::runtime_error("the huge matrix gave a wrong x");
  }
}

void run(const Client& local, const Client& tcp, const std::string& name) {
  std::ignore = local.list_plans("0000");  // Connects.
  fmt::print("{{");
  if (name == "huge") {
    send_huge(local);
  } else {
    measure(name == "small" ? band(100, 4) : Csr::read(name), local, tcp);
  }
  fmt::print("}}\n");
}

}  // namespace
}  // namespace sktune::bench

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("run bench/clients/run.py instead");
  using sktune::client::Client;
  sktune::bench::run(Client({.address = argv[1]}),
                     Client({.address = argv[2], .shared_memory = false}), argv[3]);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "bench_clients: {}\n", error.what());
  return 1;
}
