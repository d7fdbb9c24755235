#include "bench/lu/sequence.h"

#include <algorithm>
#include <cmath>

#include "kernels/stopwatch.h"
#include "kernels/test_vectors.h"
#include "matrix/io/matrix_file.h"

namespace sktune::bench {

Sequence::Sequence(const std::filesystem::path& file, Team& team) {
  MatrixInput input = read_matrix(file);
  auto [canonical, order] = canonicalize(input);
  pattern = std::make_shared<Pattern>(std::move(canonical));
  auto values = std::get<Buffer<double>>(arrange(std::move(*input.values), order, Precision::f64));
  steps.emplace_back(pattern, values, team);
  for (std::size_t entry = 0; entry < values.size(); ++entry)
    values[entry] *= 1 + (1e-3 * scrambled(entry));
  steps.emplace_back(pattern, values, team);
  for (Index row = 0; row < pattern->rows; ++row) b.push_back(scrambled(~row));
}

void Sequence::time(const std::string& solver, Figures& figures, std::span<const double> x,
                    const std::function<void(int)>& solve,
                    const std::function<void(int)>& prepare) const {
  Team alone(1);
  Buffer<double> residual(b.size());
  std::vector<double> samples;
  double& error = figures[solver + "_backward_error"];
  double total = 0;
  for (int run = 0; run <= 3 || total < (run <= 11 ? 1 : 0.2); ++run) {
    prepare(run % 2);
    const double seconds = seconds_of([&] { solve(run % 2); });
    if (run > 0) samples.push_back(seconds);
    total += seconds;
    if (run >= 2) continue;
    const double x_norm =
        std::abs(std::ranges::max(x, {}, [](double item) { return std::abs(item); }));
    error = std::max(
        error,
        steps[run].residual(b.data(), x.data(), x_norm, residual.data(), alone).backward_error);
  }
  figures[solver + "_seconds"] = median(samples);
}

}  // namespace sktune::bench
