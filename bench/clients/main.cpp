// The C++ half of bench/clients/run.py. It prints one JSON object a measurement.
//
//   bench_clients UNIX_ADDRESS TCP_ADDRESS FILE|small|huge...
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <numeric>
#include <vector>

#include "matrix/io/matrix_file.h"
#include "sktune/client.h"

namespace {

using namespace sktune::client;
using sktune::Buffer;
using sktune::MatrixInput;

template <class Body>
double seconds_of(Body body) {
  const auto start = std::chrono::steady_clock::now();
  body();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

template <class Span, class Array>
Span span_of(const Array& array) {
  return std::visit([](const auto& items) { return Span(std::span(items)); }, array);
}

MatrixView view_of(const MatrixInput& matrix) {
  return {static_cast<Format>(matrix.format),
          matrix.rows,
          matrix.columns,
          span_of<Indices>(matrix.outer),
          span_of<Indices>(matrix.inner),
          span_of<Values>(*matrix.values)};
}

double bytes_of(const MatrixView& matrix) {
  const auto size = [](auto items) { return static_cast<double>(items.size_bytes()); };
  return std::visit(size, matrix.outer) + std::visit(size, matrix.inner) +
         std::visit(size, *matrix.values);
}

/// A lower band whose rows sum to 1, so that it takes ones to ones.
MatrixInput band(int rows, int width) {
  Buffer<int> offsets{0};
  for (int row = 0; row < rows; ++row) offsets.push_back(offsets.back() + std::min(row + 1, width));
  Buffer<int> columns(offsets.back());
  Buffer<double> values(offsets.back(), -1);
  for (int row = 0; row < rows; ++row) {
    const int length = offsets[row + 1] - offsets[row];
    std::iota(&columns[offsets[row]], &columns[offsets[row]] + length, row + 1 - length);
    values[offsets[row + 1] - 1] = length;
  }
  return {sktune::Format::csr, rows, rows, std::move(offsets), std::move(columns),
          std::move(values)};
}

/// With its last index left out, a matrix crosses the wire and is refused before any analysis.
double transfer_seconds(const Client& client, MatrixView matrix) {
  std::visit([](auto& indices) { indices = indices.first(indices.size() - 1); }, matrix.inner);
  return seconds_of([&] {
    try {
      std::ignore = client.triangular(matrix, {.keep_copy = false});
    } catch (const sktune::Error& error) {
      if (error.reason() != "BAD_OFFSETS") throw;
    }
  });
}

Triangular upload(const std::string& name, const Client& client, const MatrixView& matrix) {
  std::ignore = client.hardware();  // Connects.
  const double transfer = transfer_seconds(client, matrix);
  std::optional<Triangular> handle;
  const double seconds = seconds_of([&] { handle = client.triangular(matrix); });
  fmt::print(R"({{"matrix": "{}", "way": "upload", "bytes": {}, "seconds": {}, "transfer": {}}})"
             "\n",
             name, bytes_of(matrix), seconds, transfer);
  return *std::move(handle);
}

void time_solves(const std::string& name, const char* way, Triangular& handle, std::span<double> b,
                 std::span<double> x) {
  const double plan_seconds = handle.tune({.effort = Effort::quick}).record->plan_seconds;
  std::ranges::fill(b, 1);
  const bool is_shared = handle.solve(b, x, {.verify = true}).used_shared_memory;
  if (is_shared == (way == std::string_view("tcp")))
    throw std::runtime_error("the wrong transport");
  const std::vector<double> verified(x.begin(), x.end());
  std::ranges::fill(x, 0);

  std::vector<double> trips;
  std::vector<double> runs;
  for (double total = 0; total < 0.4 || trips.size() < 15; total += trips.back()) {
    trips.push_back(seconds_of([&] { runs.push_back(handle.solve(b, x).run_seconds); }));
  }
  if (!std::ranges::equal(x, verified)) throw std::runtime_error("x changed between solves");
  fmt::print(R"({{"matrix": "{}", "way": "{}", "rows": {}, "seconds": {}, "run_seconds": {}, )"
             R"("plan_seconds": {}}})"
             "\n",
             name, way, x.size(), median(trips), median(runs), plan_seconds);
}

void measure(const std::string& name, const MatrixInput& matrix, const Client& local,
             const Client& tcp) {
  std::vector<double> b(matrix.rows);
  std::vector<double> x(matrix.rows);
  Triangular near = upload(name, local, view_of(matrix));
  const SharedArray<double> shared_b(b.size());
  const SharedArray<double> shared_x(x.size());
  time_solves(name, "shared", near, shared_b, shared_x);
  time_solves(name, "ordinary", near, b, x);
  Triangular far = tcp.triangular(view_of(matrix));
  time_solves(name, "tcp", far, b, x);
}

/// Its values alone pass 2 GiB.
void send_huge(const Client& client) {
  const MatrixInput matrix = band(2'200'000, 128);
  const Triangular handle = upload("huge", client, view_of(matrix));
  const std::vector<double> ones(matrix.rows, 1);
  std::vector<double> x(matrix.rows);
  if (!(*handle.solve(ones, x, {.measure_error = true}).backward_error <= 128 * 0x1p-52)) {
    throw std::runtime_error("the huge matrix gave a wrong x");
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw std::invalid_argument("run bench/clients/run.py instead");
  const Client local({.address = argv[1]});
  const Client tcp({.address = argv[2], .shared_memory = false});
  for (const std::filesystem::path file : std::span(argv + 3, argv + argc)) {
    if (file == "huge") {
      send_huge(local);
    } else {
      measure(file.stem(), file == "small" ? band(100, 4) : sktune::read_matrix(file), local, tcp);
    }
  }
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "bench_clients: {}\n", error.what());
  return 1;
}
