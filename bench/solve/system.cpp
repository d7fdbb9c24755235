#include "bench/solve/system.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "kernels/floating.h"
#include "kernels/stopwatch.h"
#include "kernels/triangular/reference.h"
#include "matrix/canonical.h"
#include "matrix/io/matrix_file.h"

namespace sktune::bench {

System::System(const std::filesystem::path& file, bool upper, Precision precision, Index columns,
               Team& checkers)
    : precision(precision), columns(columns), checkers(&checkers) {
  MatrixInput input = read_matrix(file);
  if (upper && input.format == Format::coo) {
    std::swap(input.outer, input.inner);
  } else if (upper) {
    input.format = input.format == Format::csr ? Format::csc : Format::csr;
  }
  auto [triangle, order] = canonicalize(input, upper ? Part::upper : Part::lower);
  sweep = std::make_shared<triangular::Sweep>(std::make_shared<Pattern>(std::move(triangle)), upper,
                                              false);
  values = std::make_shared<ValueArray>(
      arrange(std::move(input.values).value_or(ValueArray()), order, precision));
  b.resize(bytes_of(precision) * sweep->rows() * columns);
  with_real(precision, [&]<class Real>(Real) {
    const auto reals = as_reals<Real>(std::span(b));
    checkers.for_pieces(std::ssize(reals), 1 << 16, [&](std::int64_t item, std::int64_t end) {
      for (; item < end; ++item) reals[item] = 1 + (item % 1009 / Real{1009});
    });
  });
}

double System::time(const std::string& solver, const std::function<void()>& solve,
                    const std::function<std::span<std::byte>()>& fetch) const {
  constexpr int least_runs = 11;
  constexpr int most_runs = 2001;
  constexpr double sampling_seconds = 0.005;
  // Huge, but not NaN: MKL's threaded upper solve lets a NaN in the old x spoil the new one.
  std::ranges::fill(fetch(), std::byte{0x55});
  // The last solver's threads may still be spinning.
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
  solve();
  const double runs =
      std::clamp<double>(sampling_seconds / seconds_of(solve), least_runs, most_runs);
  const double seconds = median_seconds(static_cast<int>(runs), solve);

  const double error = triangular::backward_error(*sweep, *values, b, fetch(), *checkers);
  if (error > triangular::backward_error_bound(*sweep, precision)) {
    throw std::runtime_error(fmt::format("{} has a backward error of {:.1e}", solver, error));
  }
  return seconds;
}

}  // namespace sktune::bench
