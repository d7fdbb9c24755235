// IC(0)-CG and ILU(0)-BiCGStab through the engine, beside the same methods and factors on cuSPARSE
// and cuBLAS. Neither side's time includes factoring, analysis or tuning.
#include <fmt/format.h>

#include <cmath>
#include <map>

#include "bench/iterate/suites.h"
#include "kernels/product/reference.h"
#include "kernels/stopwatch.h"
#include "server/solvers/incomplete.h"

namespace sktune::bench {
namespace {

struct Problem {
  int dimensions;
  double wind;
};
const std::map<std::string, Problem> problems{
    {"poisson2d", {2, 0}}, {"poisson3d", {3, 0}}, {"windy2d", {2, 0.1}}, {"windy3d", {3, 0.1}}};

std::array<Sparse, 2> factors_of(const Sparse& matrix, IterativeMethod method) {
  const Pattern& pattern = *matrix.pattern;
  const auto lower = std::make_shared<Pattern>(triangle_of(pattern, Part::lower));
  const auto upper = std::make_shared<Pattern>(triangle_of(pattern, Part::upper));
  std::vector<ValueArray> values =
      method == IterativeMethod::cg
          ? incomplete_cholesky(pattern, *lower, *matrix.values).factors
          : incomplete_lu(pattern, *lower, *upper, *matrix.values).factors;
  if (method == IterativeMethod::cg) {
    Vector mirrored;
    for (const Index source : transpose(*lower).sources)
      mirrored.push_back(std::get<Vector>(values[0])[source]);
    values.emplace_back(std::move(mirrored));
  }
  return {Sparse{lower, std::make_shared<ValueArray>(std::move(values[0]))},
          Sparse{upper, std::make_shared<ValueArray>(std::move(values[1]))}};
}

struct Medians {
  double iterations = NAN;
  double seconds = NAN;
};

Medians measure(const Solver& solve, const Sparse& matrix, int right_hand_sides) {
  std::vector<double> iterations;
  std::vector<double> seconds;
  for (int seed = 0; seed < right_hand_sides; ++seed) {
    const Vector b = random_vector(matrix.pattern->rows, seed);
    const Solution solution = solve(b);
    const double residual =
        product::measure_residual(*matrix.pattern, *matrix.values, std::as_bytes(std::span(b)),
                                  std::as_bytes(std::span(solution.x)))
            .relative_norm;
    if (!(residual <= 1.01 * tolerance)) fmt::print("(a true residual was {:.1e})\n", residual);
    iterations.push_back(static_cast<double>(solution.iterations));
    seconds.push_back(solution.seconds);
  }
  return {median(iterations), median(seconds)};
}

std::shared_ptr<Handle> upload(Engine& engine, const Sparse& matrix, const HandleOptions& options) {
  const std::string name = engine.add(matrix.input(), options);
  auto handle = engine.find(name);
  engine.release(name);
  return handle;
}

void run_problem(Engine& engine, const std::string& name, const Options& options) {
  const auto [dimensions, wind] = problems.at(name);
  const Sparse matrix = grid(1e6 * options.scale, dimensions, wind);
  const IterativeMethod method = wind == 0 ? IterativeMethod::cg : IterativeMethod::bicgstab;
  const Stopwatch setup;
  const auto handle = upload(engine, matrix, GeneralOptions());
  const auto preconditioner =
      upload(engine, matrix,
             PreconditionerOptions{wind == 0 ? PreconditionerKind::ic0 : PreconditionerKind::ilu0});
  const double setup_seconds = setup.seconds();
  handle->tune({{}, options.effort}, {});
  preconditioner->tune({{}, options.effort}, {});

  IterationTask task{{.method = method, .relative_tolerance = tolerance, .max_iterations = 2},
                     preconditioner};
  Location location = Location::host;
  const Solver ours = [&](const Vector& b) {
    Solution solution{Vector(b.size(), 0)};
    const RunResult result = handle->run({.use = {},
                                          .b = std::as_bytes(std::span(b)),
                                          .x = std::as_writable_bytes(std::span(solution.x)),
                                          .iteration = task});
    location = result.iteration->location;
    solution.iterations = result.iteration->convergence.iterations;
    solution.seconds = result.run_seconds;
    return solution;
  };
  ours(random_vector(matrix.pattern->rows, 0));  // Lays the plans out, and compiles the kernels.
  task.settings.max_iterations = IterationSettings().max_iterations;

  const int count = options.right_hand_sides;
  const Medians own = measure(ours, matrix, count);
  const Medians peer =
      options.peers.cusparse_solver == nullptr
          ? Medians()
          : measure(options.peers.cusparse_solver(method, matrix, factors_of(matrix, method)),
                    matrix, count);
  fmt::print("| {} | {} | {} | {:.0f} | {} | {:.1f} | {} | {:.1f} | {:.2f} |\n", name,
             name_of(method), name_of(location), 1e3 * setup_seconds, own.iterations,
             1e3 * own.seconds, peer.iterations, 1e3 * peer.seconds, peer.seconds / own.seconds);
}

}  // namespace

void run_iterations(const Options& options) {
  Engine engine(options.engine);
  const Machine& machine = engine.machine();
  fmt::print("{}, {} threads\n{}\n\n", machine.cpu, machine.threads, machine.gpu);
  fmt::print(
      "| Problem | Method | Vectors | Set-up, ms | Iterations | ms | cuSPARSE's iterations | Its "
      "ms | Ratio |\n"
      "|---|---|---|--:|--:|--:|--:|--:|--:|\n");
  for (const std::string& name : options.names) run_problem(engine, name, options);
  if (!options.names.empty()) return;
  for (const auto& problem : problems) run_problem(engine, problem.first, options);
}

}  // namespace sktune::bench
