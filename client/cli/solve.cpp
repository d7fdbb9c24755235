#include <fmt/core.h>

#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/matrices.h"
#include "client/cli/vectors.h"

namespace sktune::cli {
namespace {

template <class Real>
client::SolveResult solve_system(const client::Triangular& matrix, const Vectors& b,
                                 const Arguments& arguments) {
  Arrays<Real> arrays(b, "the right-hand side", b.rows);
  const auto run = [&](bool is_last) {
    return matrix.solve(arrays.input(), arrays.fresh_result(),
                        {.transposed = arguments.use.transposed,
                         .measure_error = is_last,
                         .verify = is_last && arguments.verify});
  };
  client::SolveResult result = repeat(arguments, run, &client::SolveResult::run_seconds);
  arrays.write_result(arguments);
  return result;
}

}  // namespace

ExitStatus solve(const Arguments& arguments, client::Client& client) {
  VectorSource right_hand_sides(arguments.right_hand_sides);
  const auto solve_and_report = [&](const std::string& file, Handles& handles) {
    const client::Triangular& matrix = handles.triangular.value();
    const client::MatrixSummary& summary = matrix.summary();
    const Vectors& b = right_hand_sides.of_length(summary.rows);
    const client::SolveResult result = summary.precision == client::Precision::f32
                                           ? solve_system<float>(matrix, b, arguments)
                                           : solve_system<double>(matrix, b, arguments);
    report(arguments, file, summary, solve_json(file, summary, b.columns, result),
           fmt::format("solved{} {}", describe_count(b.columns, "right-hand sides"),
                       describe(result)));
  };
  return for_each_matrix(arguments.inputs, Upload::with_values, arguments, client,
                         solve_and_report);
}

}  // namespace sktune::cli
