#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/matrices.h"
#include "client/cli/record_text.h"
#include "client/cli/text.h"
#include "matrix/io/vector_file.h"

namespace sktune::cli {
namespace {

/// b for one matrix after another. A pipe can be read only once, so the last one read is kept.
class RightHandSides {
 public:
  explicit RightHandSides(std::string file) : file_(std::move(file)) {}

  const Vectors& of_length(std::int64_t rows) {
    if (!vectors_ || vectors_->rows != rows) {
      vectors_ = file_.empty() ? Vectors{.rows = rows, .values = Buffer<double>(rows, 1)}
                               : read_vectors(file_, rows, max_rhs_count);
    }
    return *vectors_;
  }

 private:
  std::string file_;
  std::optional<Vectors> vectors_;
};

template <class Real>
client::SharedArray<Real> rounded(const Vectors& b) {
  const auto& given = std::get<Buffer<double>>(b.values);
  client::SharedArray<Real> values(given.size());
  for (std::int64_t place = 0; place < std::ssize(given); ++place) {
    values[place] = static_cast<Real>(given[place]);
    if (std::isinf(values[place]) && !std::isinf(given[place])) {
      throw Error(Code::invalid_argument, "OVERFLOW",
                  fmt::format("{} in the right-hand side is too large for f32", given[place]),
                  {.row = place % b.rows});
    }
  }
  return values;
}

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

/// Solves and writes x. The result is the last solve's, with the median of the times.
template <class Real>
client::SolveResult solve_system(const client::Triangular& matrix, const Vectors& given,
                                 const Arguments& arguments) {
  const client::SharedArray<Real> b = rounded<Real>(given);
  const client::SharedArray<Real> x(b.size());
  client::SolveResult result;
  std::vector<double> run_seconds;
  for (int run = 1; run <= arguments.repeat; ++run) {
    const bool is_last = run == arguments.repeat;
    result = matrix.solve(std::span<const Real>(b), std::span<Real>(x),
                          {.transposed = arguments.use.transposed,
                           .measure_error = is_last,
                           .verify = is_last && arguments.verify});
    run_seconds.push_back(result.run_seconds);
  }
  result.run_seconds = median(std::move(run_seconds));
  if (!arguments.output.empty()) {
    write_vectors(arguments.output, {given.rows, given.columns, given.one_dimensional,
                                     Buffer<Real>(x.begin(), x.end())});
  }
  return result;
}

std::string describe(const client::SolveResult& result, std::int64_t rhs_count) {
  std::string text = fmt::format(
      "solved{} in {} by the {} plan, backward error {:.1e}",
      rhs_count == 1 ? "" : fmt::format(" {} right-hand sides", format_count(rhs_count)),
      format_seconds(result.run_seconds), name_of(result.plan.source),
      result.backward_error.value_or(0));
  if (result.reference_difference) {
    text += fmt::format(", {:.1e} from the reference", *result.reference_difference);
  }
  return text;
}

}  // namespace

ExitStatus solve(const Arguments& arguments, client::Client& client) {
  RightHandSides right_hand_sides(arguments.right_hand_sides);
  const auto solve_and_report = [&](const std::string& file, client::Triangular& matrix) {
    const client::MatrixSummary& summary = matrix.summary();
    const Vectors& b = right_hand_sides.of_length(summary.rows);
    const client::SolveResult result = summary.precision == client::Precision::f32
                                           ? solve_system<float>(matrix, b, arguments)
                                           : solve_system<double>(matrix, b, arguments);
    say(arguments.json ? solve_json(file, summary, b.columns, result)
                       : fmt::format("{}: {}\n  {}", file, cli::describe(summary),
                                     describe(result, b.columns)),
        arguments.output == "-" ? stderr : stdout);
  };
  return for_each_matrix(arguments.inputs, Upload::with_values, arguments, client,
                         solve_and_report);
}

}  // namespace sktune::cli
