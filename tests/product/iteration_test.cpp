// Iterations through the engine, with the vectors on the host and on the OpenCL device.
#include <gmock/gmock.h>

#include <cmath>

#include "server/engine/engine.h"
#include "tests/support/random_triangle.h"
#include "tests/support/refusal.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/test_scale.h"
#include "tests/support/until_tests_end.h"

namespace sktune {
namespace {

using enum IterativeMethod;
using Vector = std::vector<double>;
using Kind = std::optional<PreconditionerKind>;
using ::testing::StartsWith;

struct Triplets {
  void add(Index row, Index column, double value) {
    rows.push_back(row);
    columns.push_back(column);
    values.push_back(value);
  }
  [[nodiscard]] MatrixInput input() const {
    return {Format::coo, size, size, rows, columns, values};
  }

  /// |b - A x| / |b|, by nothing that the server uses.
  [[nodiscard]] double residual(const Vector& b, const Vector& x) const {
    Vector r = b;
    for (std::size_t entry = 0; entry < values.size(); ++entry) {
      r[rows[entry]] -= values[entry] * x[columns[entry]];
    }
    const auto norm = [](const Vector& vector) {
      double sum = 0;
      for (const double element : vector) sum = std::hypot(sum, element);
      return sum;
    };
    return norm(r) / norm(b);
  }

  Index size = 0;
  Buffer<Index> rows = {};
  Buffer<Index> columns = {};
  Buffer<double> values = {};
};

/// Diffusion on a square grid, and with some `wind` convection too.
Triplets grid(Index side, double wind) {
  Triplets matrix{side * side};
  for (Index row = 0; row < matrix.size; ++row) {
    matrix.add(row, row, 4 + (0.05 * (row % 7)));
    for (const Index distance : {row % side > 0 ? 1 : 0, row >= side ? side : 0}) {
      if (distance == 0) continue;
      matrix.add(row, row - distance, -1 - wind);
      matrix.add(row - distance, row, -1 + wind);
    }
  }
  return matrix;
}

Triplets dense(const std::vector<Vector>& rows) {
  Triplets matrix{static_cast<Index>(rows.size())};
  for (Index row = 0; row < matrix.size; ++row) {
    for (Index column = 0; column < matrix.size; ++column) {
      if (rows[row][column] != 0) matrix.add(row, column, rows[row][column]);
    }
  }
  return matrix;
}

Engine& engine() {
  static const testing::ScratchFolder folder;
  static auto& shared = sktune::testing::until_tests_end<Engine>(
      EngineOptions{folder.path() / "plans.db", testing::test_device(), 2, false});
  return shared;
}

std::shared_ptr<Handle> upload(const Triplets& matrix, const HandleOptions& options) {
  const std::string name = engine().add(matrix.input(), options);
  auto handle = engine().find(name);
  engine().release(name);
  return handle;
}

struct Outcome : Convergence {
  Vector x;
  Vector history;
  double shift = 0;
  PlanStatus plan;
};

class Iterations : public ::testing::TestWithParam<Location> {
 protected:
  Outcome run(Handle& matrix, std::shared_ptr<Handle> preconditioner, const Vector& b,
              const IterationSettings& settings, const Vector& guess = {}) const {
    Outcome outcome;
    outcome.x.assign(b.size(), NAN);
    const auto watch = [&](std::span<const double> residuals) {
      outcome.history.insert(outcome.history.end(), residuals.begin(), residuals.end());
    };
    const RunResult result = matrix.run(
        {.use = {},
         .b = std::as_bytes(std::span(b)),
         .x = std::as_writable_bytes(std::span(outcome.x)),
         .verify = true,
         .initial = std::as_bytes(std::span(guess)),
         .iteration = IterationTask{settings, std::move(preconditioner), GetParam(), watch}});
    EXPECT_EQ(result.iteration->location, GetParam());
    static_cast<Convergence&>(outcome) = result.iteration->convergence;
    outcome.shift = result.iteration->shift;
    outcome.plan = result.plan;
    return outcome;
  }

  Outcome solve(const Triplets& matrix, Kind kind, const Vector& b,
                const IterationSettings& settings, const Vector& guess = {}) const {
    return run(*upload(matrix, GeneralOptions()),
               kind ? upload(matrix, PreconditionerOptions{*kind}) : nullptr, b, settings, guess);
  }
};
INSTANTIATE_TEST_SUITE_P(, Iterations, ::testing::Values(Location::host, Location::device),
                         [](const auto& info) { return std::string(name_of(info.param)); });

TEST_P(Iterations, EveryMethodConvergesAndSoonerWithAFactorization) {
  for (const IterativeMethod method : {cg, bicgstab, gmres}) {
    const Triplets matrix = grid(23, method == cg ? 0 : 0.3);
    const Vector b(matrix.size, 1);
    std::vector<std::int64_t> counts;
    for (const Kind kind :
         {Kind(), Kind(PreconditionerKind::jacobi),
          Kind(method == cg ? PreconditionerKind::ic0 : PreconditionerKind::ilu0)}) {
      SCOPED_TRACE(std::string(name_of(method)) + " " + std::to_string(counts.size()));
      const Outcome outcome = solve(matrix, kind, b, {method, 1e-10});
      EXPECT_EQ(outcome.ending, Ending::converged);
      EXPECT_LE(matrix.residual(b, outcome.x), 1e-10);
      EXPECT_NEAR(outcome.relative_residual, matrix.residual(b, outcome.x), 1e-14);
      ASSERT_EQ(std::ssize(outcome.history), outcome.iterations);
      EXPECT_GT(outcome.history[outcome.iterations - 2], 1e-10) << "it went on past its goal";
      counts.push_back(outcome.iterations);
    }
    EXPECT_LT(counts[2], counts[0] / 2);
  }
}

TEST_P(Iterations, RepeatTheirBitsWhateverTheSizeOfB) {
  const Triplets matrix = grid(GetParam() == Location::host ? 130 : testing::sized(50, 17), 0);
  const IterationSettings settings{cg, 1e-6};
  const Outcome plain = solve(matrix, PreconditionerKind::ic0, Vector(matrix.size, 1), settings);
  for (const int exponent : {0, -900, 900}) {
    Outcome scaled = solve(matrix, PreconditionerKind::ic0,
                           Vector(matrix.size, std::ldexp(1, exponent)), settings);
    for (double& element : scaled.x) element = std::ldexp(element, -exponent);
    EXPECT_EQ(scaled.x, plain.x) << exponent;
  }
}

// Without fill the factorization is complete, and BiCGStab is done half-way through its step.
TEST_P(Iterations, TakeOneStepWithAnExactPreconditioner) {
  const Triplets matrix = dense({{4, 2, 0}, {2, 5, 2}, {0, 2, 5}});
  for (const IterativeMethod method : {cg, bicgstab, gmres}) {
    for (const auto kind : {PreconditionerKind::ic0, PreconditionerKind::ilu0}) {
      const Outcome outcome = solve(matrix, kind, {8, 18, 19}, {method});
      EXPECT_EQ(outcome.iterations, 1);
      EXPECT_THAT(outcome.x, ::testing::Pointwise(::testing::DoubleNear(1e-14), Vector{1, 2, 3}));
    }
  }
}

TEST_P(Iterations, HeedTheGuessAndBothTolerances) {
  const Triplets matrix = grid(12, 0);
  const Vector b(matrix.size, 1);
  const Outcome first = solve(matrix, {}, b, {cg, 1e-9});
  const Outcome again = solve(matrix, {}, b, {cg, 1e-9}, first.x);
  EXPECT_EQ(again.iterations, 0);
  EXPECT_EQ(again.x, first.x);
  EXPECT_EQ(solve(matrix, {}, b, {cg, 0, 12e-9}).x, first.x);  // |b| is 12.
  EXPECT_EQ(solve(matrix, {}, Vector(b.size(), 0), {}, b).x, Vector(b.size(), 0));
}

TEST_P(Iterations, ReportFailureWithTheBestX) {
  const Triplets matrix = grid(16, 2.5);
  const Vector b(matrix.size, 1);
  for (const IterativeMethod method : {cg, bicgstab, gmres}) {
    const Outcome outcome = solve(matrix, {}, b, {.method = method, .max_iterations = 21});
    EXPECT_EQ(outcome.ending, Ending::iteration_limit);
    EXPECT_EQ(outcome.iterations, 21);
    EXPECT_NEAR(outcome.relative_residual, matrix.residual(b, outcome.x), 1e-12);
    EXPECT_LE(outcome.relative_residual, std::min(1.0, outcome.history.back() * (1 + 1e-6)));
  }

  // A recurrence reaches any tolerance. The true residual does not.
  const Triplets easy = grid(8, 0);
  const Outcome too_strict = solve(easy, {}, Vector(easy.size, 1), {cg, 1e-20});
  EXPECT_EQ(too_strict.ending, Ending::stagnation);
  EXPECT_LT(too_strict.relative_residual, 1e-14);
}

TEST_P(Iterations, SurviveBreakdowns) {
  const Triplets rotation = dense({{0, 1}, {-1, 0}});
  for (const IterativeMethod method : {cg, bicgstab}) {
    const Outcome outcome = solve(rotation, {}, {1, 0}, {method});
    EXPECT_EQ(outcome.ending, Ending::breakdown);
    EXPECT_EQ(outcome.x, (Vector{0, 0}));
  }
  EXPECT_EQ(solve(rotation, {}, {1, 0}, {gmres}).x, (Vector{0, 1}));
  EXPECT_EQ(solve(rotation, {}, {1, 0}, {.method = gmres, .restart = 1}).ending,
            Ending::stagnation);

  const Outcome singular = solve(dense({{1, 0}, {0, 0}}), {}, {3, 4}, {gmres});
  EXPECT_NE(singular.ending, Ending::converged);
  EXPECT_NEAR(singular.relative_residual, 0.8, 1e-12);
}

TEST_P(Iterations, ReportTheShiftThatRepairedAFactorization) {
  // Kershaw's matrix is positive definite, yet has no IC(0).
  const Triplets kershaw = dense({{3, -2, 0, 2}, {-2, 3, -2, 0}, {0, -2, 3, -2}, {2, 0, -2, 3}});
  const Outcome shifted = solve(kershaw, PreconditionerKind::ic0, {1, 2, 3, 4}, {cg});
  EXPECT_GT(shifted.shift, 0);
  EXPECT_LE(kershaw.residual({1, 2, 3, 4}, shifted.x), 1e-8);

  const Triplets cancelling = dense({{1, 1, 0}, {1, 1, 1}, {0, 1, 1}});
  const Outcome repaired = solve(cancelling, PreconditionerKind::ilu0, {3, 6, 5}, {gmres});
  EXPECT_GT(repaired.shift, 0);
  EXPECT_LE(cancelling.residual({3, 6, 5}, repaired.x), 1e-8);
}

TEST_P(Iterations, TakeNewValuesAndTunedPlans) {
  Triplets matrix = grid(GetParam() == Location::host ? 14 : 15, 0);
  const auto handle = upload(matrix, GeneralOptions{product::Storage::sell});
  const auto preconditioner = upload(matrix, PreconditionerOptions{PreconditionerKind::ic0});
  const Vector b(matrix.size, 1);
  const Outcome before = run(*handle, nullptr, b, {});
  EXPECT_EQ(before.plan.source, PlanSource::estimated);

  EXPECT_THAT(handle->tune({{}, Effort::quick}, {}).plan, ::testing::HasSubstr("pu.sell"));
  for (double& value : matrix.values) value = value > 0 ? 2 * value : value;
  handle->update_values(matrix.values);
  EXPECT_EQ(run(*handle, nullptr, b, {}).plan.source, PlanSource::tuned);
  const std::int64_t with_old = run(*handle, preconditioner, b, {}).iterations;
  preconditioner->update_values(matrix.values);
  const Outcome after = run(*handle, preconditioner, b, {});
  EXPECT_LT(after.iterations, with_old);
  EXPECT_LE(matrix.residual(b, after.x), 1e-8);
}

TEST_P(Iterations, RefuseBadInput) {
  const auto refused = [&](const Triplets& matrix, Kind kind, const Vector& b,
                           const IterationSettings& settings = {}) {
    return testing::refusal([&] { solve(matrix, kind, b, settings); });
  };
  const Triplets good = dense({{2, 1}, {1, 2}});
  EXPECT_THAT(refused(good, {}, {1, NAN}), StartsWith("NOT_FINITE: row 1"));
  EXPECT_THAT(refused(good, {}, {1, 1}, {cg, -1}), StartsWith("BAD_OPTION"));
  EXPECT_THAT(refused(good, {}, {1, 1}, {.restart = 251}), StartsWith("BAD_OPTION"));
  EXPECT_THAT(refused(dense({{1, 1}, {1, 0}}), PreconditionerKind::ilu0, {1, 1}),
              StartsWith("MISSING_DIAGONAL: row 1"));
  EXPECT_THAT(refused(dense({{1, 0}, {0, -1}}), PreconditionerKind::ic0, {1, 1}),
              StartsWith("NOT_POSITIVE_DEFINITE: row 1"));
  EXPECT_THAT(refused(dense({{1, 0}, {0, 1e-10}}), PreconditionerKind::jacobi, {1e300, 1e300}),
              StartsWith("OVERFLOW: row 1"));
}

}  // namespace
}  // namespace sktune
