// `sktune solve` with --method cg, bicgstab or gmres.
#include <fmt/core.h>

#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/matrices.h"
#include "client/cli/text.h"
#include "client/cli/vectors.h"

namespace sktune::cli {
namespace {

template <class Real>
client::IterationResult solve_system(const Handles& handles, const Vectors& b, const Vectors* guess,
                                     const Arguments& arguments) {
  Arrays<Real> arrays(b, "the right-hand side", handles.general->summary().columns, guess);
  const auto run = [&](bool is_last) {
    client::IterationOptions options{
        .settings = arguments.iteration,
        .preconditioner = handles.preconditioner ? &*handles.preconditioner : nullptr,
        .starts_from_x = guess != nullptr,
        .transposed = arguments.use.transposed,
        .measure_error = is_last,
        .verify = is_last && arguments.verify};
    if (is_last && arguments.prints_residuals) {
      options.on_residual = [count = 0](double residual) mutable {
        say(fmt::format("{} {:.6e}", ++count, residual), stderr);
      };
    }
    return handles.general->solve(arrays.input(), arrays.fresh_result(), options);
  };
  client::IterationResult result = repeat(arguments, run, &client::SolveResult::run_seconds);
  arrays.write_result(arguments);
  return result;
}

std::string_view describe(Ending ending) {
  if (ending == Ending::converged) return "converged";
  if (ending == Ending::iteration_limit) return "reached its limit";
  return ending == Ending::stagnation ? "stagnated" : "broke down";
}

std::string describe_outcome(const client::IterationResult& result, const Arguments& arguments) {
  std::string text(sktune::name_of(arguments.iteration.method));
  if (arguments.preconditioner) text += fmt::format(" with {}", name_of(*arguments.preconditioner));
  if (result.shift != 0) text += fmt::format(" (its diagonal shifted by {:.2g})", result.shift);
  return fmt::format(
      "{} {} after {}, at a relative residual of {:.1e}", text, describe(result.ending),
      count_of(result.iterations, "iteration", "iterations"), result.relative_residual);
}

}  // namespace

ExitStatus iterate(const Arguments& arguments, client::Client& client) {
  VectorSource right_hand_sides(arguments.right_hand_sides);
  VectorSource guesses(arguments.initial);
  bool all_converged = true;
  const auto solve_and_report = [&](const std::string& file, Handles& handles) {
    const client::MatrixSummary& summary = handles.matrix().summary();
    if (summary.rows != summary.columns) {
      throw Error(Code::invalid_argument, "NOT_SQUARE",
                  fmt::format("an iteration needs a square matrix, and this one is {} x {}",
                              summary.rows, summary.columns));
    }
    const Vectors& b = right_hand_sides.of_length(summary.rows);
    const Vectors* guess = guesses.beside(b, summary.rows);
    const client::IterationResult result = summary.precision == client::Precision::f32
                                               ? solve_system<float>(handles, b, guess, arguments)
                                               : solve_system<double>(handles, b, guess, arguments);
    report(arguments, file, summary, iteration_json(file, summary, b.columns, arguments, result),
           fmt::format("{}\n  ran{} {}", describe_outcome(result, arguments),
                       describe_count(b.columns, "right-hand sides"), cli::describe(result)));
    if (result.converged()) return;
    complain(file + ": the iteration did not converge; x is the best that it saw");
    all_converged = false;
  };
  const ExitStatus status =
      for_each_matrix(arguments.inputs, Upload::with_values, arguments, client, solve_and_report);
  return all_converged ? status : failed;
}

}  // namespace sktune::cli
