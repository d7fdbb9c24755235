// The C++ half of bench/width/run.py, which checks the answers.
//
//   bench_width OPERATION MATRIX B ANSWER
//
// Each line of input is `cold|cached alternative|ADDRESS`. For each it writes the file ANSWER, and
// prints the seconds and the plan's source. Only a Unix socket's client uses shared memory.
#include <fmt/core.h>

#include <array>
#include <iostream>

#include "bench/width/calls.h"
#include "kernels/stopwatch.h"
#include "matrix/io/vector_file.h"

namespace sktune::bench {
namespace {

Work read_work(const std::string& operation, const char* matrix_file, const char* b_file) {
  Work work{operation, Csr::read(matrix_file), {}, {}, {}, {}};
  const Pattern& pattern = work.matrix.pattern;
  const auto b = std::get<Buffer<double>>(read_vectors(b_file, pattern.rows, 1).values);
  work.b.assign(b.begin(), b.end());
  if (operation != "tridiagonal") return work;
  work.diagonals.resize(3 * b.size());
  for (Index row = 0, entry = 0; row < pattern.rows; ++row) {
    for (const Index column : pattern.row(row)) {
      work.diagonals.at(((column - row + 1) * b.size()) + row) = work.matrix.values[entry++];
    }
  }
  return work;
}

void write_answer(const char* file, const Work& work) {
  const std::int64_t rows = work.matrix.pattern.rows;
  write_vectors(file,
                work.operation == "bfs"
                    ? Vectors{rows, 2, false, Buffer<double>(work.tree.begin(), work.tree.end())}
                    : Vectors{rows, 1, true, Buffer<double>(work.x.begin(), work.x.end())});
}

/// As `median_of` in bench/timing.py.
double median_of(const std::function<double()>& sample) {
  constexpr double patience_seconds = 0.05;
  std::vector<double> samples;
  for (const Stopwatch all; all.seconds() < patience_seconds * (samples.size() < 5 ? 4 : 1);) {
    samples.push_back(sample());
  }
  return median(std::move(samples));
}

void measure(Work& work, bool is_cold, const std::function<Call()>& prepare) {
  std::optional<client::PlanSource> source;
  Call call;
  const auto cold = [&] {
    call = nullptr;
    return seconds_of([&] { source = (call = prepare())(true); });
  };
  const auto cached = [&] { return seconds_of([&] { source = call(false); }); };
  if (!is_cold) cold();
  if (!is_cold && source) cached();  // A stream page-locks its vectors on their second use.
  work.x.assign(work.b.size(), 0);
  work.tree.assign(2 * work.b.size(), 0);
  constexpr std::array sources{"estimated", "tuned", "cached"};
  const double seconds = is_cold ? median_of(cold) : median_of(cached);
  fmt::print("{} {}", seconds, source ? sources.at(static_cast<int>(*source)) : "none");
}

void serve(Work work, const char* answer_file) {
  work.x.resize(work.b.size());
  work.tree.resize(2 * work.b.size());
  for (std::string state, address; std::cin >> state >> address;) {
    if (address == "alternative") {
      measure(work, state == "cold", [&] { return prepare_alternative(work); });
    } else {
      const client::Client client(
          {.address = address, .shared_memory = address.starts_with("unix:")});
      std::ignore = client.list_plans("0000");  // Connects.
      measure(work, state == "cold", [&] { return prepare_ours(work, client); });
    }
    write_answer(answer_file, work);
    std::cout << '\n' << std::flush;
  }
}

}  // namespace
}  // namespace sktune::bench

int main(int argc, char** argv) try {
  if (argc != 5) throw std::invalid_argument("run bench/width/run.py instead");
  sktune::bench::serve(sktune::bench::read_work(argv[1], argv[2], argv[3]), argv[4]);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "bench_width: {}\n", error.what());
  return 1;
}
