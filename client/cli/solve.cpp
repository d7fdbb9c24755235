#include <fmt/core.h>

#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/matrices.h"
#include "client/cli/text.h"
#include "client/cli/vectors.h"

namespace sktune::cli {
namespace {

template <class Real, class Solver>
client::SolveResult solve_system(const Solver& matrix, const Vectors& b,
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

template <class Solver>
client::SolveResult solve_in_precision(const Solver& matrix, const Vectors& b,
                                       const Arguments& arguments) {
  return matrix.summary().precision == client::Precision::f32
             ? solve_system<float>(matrix, b, arguments)
             : solve_system<double>(matrix, b, arguments);
}

std::string describe_lu(const LuReport& lu) {
  return fmt::format(
      "\n  pivots {} ({}, {}): {} entries in L + U, fill {:.2f}, growth {:.1e}, condition {:.1e}"
      "\n  |b - A x| {:.1e}, |A| {:.1e}, |x| {:.1e}, scaled residual {:.1e}"
      "\n  ordering {}, pivot search {}, analysis {}, refactor {}, solve {}, check {}",
      pivot_use_names.at(static_cast<int>(lu.pivots)),
      pivot_source_names.at(static_cast<int>(lu.pivot_source)),
      ordering_names.at(static_cast<int>(lu.ordering)), format_count(lu.factor_entries),
      lu.fill_ratio, lu.pivot_growth, lu.condition_estimate, lu.residual_norm, lu.matrix_norm,
      lu.solution_norm, lu.scaled_residual, format_seconds(lu.ordering_seconds),
      format_seconds(lu.search_seconds), format_seconds(lu.analysis_seconds),
      format_seconds(lu.refactor_seconds), format_seconds(lu.solve_seconds),
      format_seconds(lu.check_seconds));
}

}  // namespace

ExitStatus solve(const Arguments& arguments, client::Client& client) {
  VectorSource right_hand_sides(arguments.right_hand_sides);
  const auto solve_and_report = [&](const std::string& file, Handles& handles) {
    const client::MatrixSummary& summary = handles.matrix().summary();
    const Vectors& b = right_hand_sides.of_length(summary.rows);
    const auto solve_by = [&](const auto& solver) {
      return solve_in_precision(solver, b, arguments);
    };
    client::SolveResult result =
        handles.triangular ? solve_by(*handles.triangular)
                           : solve_by(static_cast<const client::DirectSolver&>(handles.matrix()));
    if (handles.lu) {
      // Only a handle's report always has the growth and the condition of its latest values.
      result.lu = handles.lu->report({arguments.use.transposed, b.columns}).lu;
      if (!result.lu->warning.empty()) complain(file + ": warning: " + result.lu->warning);
    }
    report(arguments, file, summary, solve_json(file, summary, b.columns, result),
           fmt::format("solved{} {}{}", describe_count(b.columns, "right-hand sides"),
                       describe(result), result.lu ? describe_lu(*result.lu) : ""));
  };
  return for_each_matrix(arguments.inputs, Upload::with_values, arguments, client,
                         solve_and_report);
}

}  // namespace sktune::cli
