// LU handles: kept, refined and fresh pivots, refusals, and stored plans, with a real database.
#include "server/engine/engine.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <thread>

#include "server/engine/activity.h"
#include "server/engine/statistics.h"
#include "tests/support/random_triangle.h"
#include "tests/support/refusal.h"
#include "tests/support/scratch_folder.h"

namespace sktune {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;
using testing::refusal;
using ::testing::StartsWith;
using Vector = std::vector<double>;

struct Sparse {
  void add(std::int32_t row, std::int32_t column, double value) {
    rows.push_back(row);
    columns.push_back(column);
    values.push_back(value);
  }
  [[nodiscard]] MatrixInput input() const {
    return {Format::coo, size, size, rows, columns, values};
  }

  /// By its definition, in extended precision.
  [[nodiscard]] double backward_error(std::span<const double> b, std::span<const double> x,
                                      bool transposed = false) const {
    std::vector<long double> rest(b.begin(), b.end());
    Vector sums(size);
    double x_norm = 0;
    for (const double item : x)
      x_norm = std::isfinite(item) ? std::max(x_norm, std::abs(item)) : NAN;
    for (std::size_t entry = 0; entry < values.size(); ++entry) {
      const Index row = (transposed ? columns : rows)[entry];
      rest[row] -=
          static_cast<long double>(values[entry]) * x[(transposed ? rows : columns)[entry]];
      sums[row] += std::abs(values[entry]);
    }
    double worst = 0;
    for (Index row = 0; row < size; ++row) {
      const auto error =
          static_cast<double>(std::abs(rest[row])) / ((sums[row] * x_norm) + std::abs(b[row]));
      worst = std::isnan(error) ? 1 : std::max(worst, error);
    }
    return worst;
  }

  std::int64_t size = 0;
  Buffer<std::int32_t> rows = {};
  Buffer<std::int32_t> columns = {};
  Buffer<double> values = {};
};

Sparse dense(const std::vector<Vector>& rows) {
  Sparse matrix{std::ssize(rows)};
  for (Index row = 0; row < matrix.size; ++row) {
    for (Index column = 0; column < matrix.size; ++column)
      matrix.add(row, column, rows[row][column]);
  }
  return matrix;
}

Sparse laplacian(Index side) {
  Sparse matrix{side * side};
  for (Index row = 0; row < matrix.size; ++row) {
    matrix.add(row, row, 4);
    for (const Index other : {row % side > 0 ? row - 1 : -1, row - side}) {
      if (other < 0) continue;
      matrix.add(row, other, -1);
      matrix.add(other, row, -1);
    }
  }
  return matrix;
}

class LuTest : public ::testing::Test {
 protected:
  Engine& restart(const std::string& device = "cpu") {
    engine_.reset();
    engine_ =
        std::make_unique<Engine>(EngineOptions{folder_.path() / "plans.db", device, 2, false});
    return *engine_;
  }
  Engine& engine() { return engine_ ? *engine_ : restart(); }
  Handle& add(const Sparse& matrix, LuSettings settings = {}) {
    return *engine().find(engine().add(matrix.input(), LuOptions{std::move(settings)}));
  }

  /// Leaves the answer in `x_`.
  RunResult solve(Handle& handle, const Vector& b, const Sparse* update = nullptr,
                  bool transposed = false) {
    x_.assign(b.size(), NAN);
    ValueArray values = update != nullptr ? update->values : Buffer<double>();
    const std::int64_t rows = handle.summary().rows;
    return handle.run({.use = {transposed, rows == 0 ? 1 : std::ssize(b) / rows},
                       .b = std::as_bytes(std::span(b)),
                       .x = std::as_writable_bytes(std::span(x_)),
                       .values = update != nullptr ? &values : nullptr});
  }

  Vector x_;

 private:
  testing::ScratchFolder folder_;
  std::unique_ptr<Engine> engine_;
};

TEST_F(LuTest, AnAbandonedOrderingGoesNoFurther) {
  const Sparse matrix = laplacian(30);
  Activity::current() = {};
  Activity::current().is_abandoned = [] { return true; };
  EXPECT_THROW(add(matrix), Abandoned);
  Activity::current() = {};
  EXPECT_EQ(engine().statistics().counts.plan_misses, 0) << "it went on to look for a plan";
  const Vector b(matrix.size, 1);
  solve(add(matrix), b);
  EXPECT_LE(matrix.backward_error(b, x_), 1e-14);
}

TEST_F(LuTest, SolvesTheLaplacianUnderEveryOrdering) {
  const Sparse matrix = laplacian(100);
  const Vector b(matrix.size, 1);
  std::map<Ordering, double> fill;
  using enum Ordering;
  for (const Ordering ordering : {automatic, rcm, amd, colamd, metis, natural}) {
    const LuReport report = *solve(add(matrix, {.ordering = ordering}), b).lu;
    EXPECT_LE(matrix.backward_error(b, x_), 1e-14);
    EXPECT_NEAR(report.condition_estimate, 8 * report.solution_norm, 1e-6);  // A^-1 is positive.
    fill[ordering] = report.fill_ratio;
  }
  EXPECT_LT(fill[amd], fill[rcm] / 2);
  EXPECT_LT(fill[rcm], fill[natural]);
}

TEST_F(LuTest, UnrelatedBadlyScaledValuesNeverGiveAWrongAnswer) {
  std::set<PivotUse> uses;
  for (int seed = 0; seed < 60; ++seed) {
    testing::Random random(seed);
    const auto draw = [&] { return std::uniform_real_distribution(-1.0, 1.0)(random); };
    const Index size = testing::between(random, 2, 80);
    Sparse matrix{size};
    for (Index row = 0; row < size; ++row) {
      for (const Index shift : {1, 2, testing::between(random, 3, 9)}) {
        if (shift <= size) matrix.add(row, (row + shift) % size, draw());
      }
    }
    Handle& handle = add(matrix);
    for (int step = 0; step < 6; ++step) {
      for (std::size_t entry = 0; entry < matrix.values.size(); ++entry) {
        matrix.values[entry] =
            draw() * std::pow(10, (step * draw()) + (matrix.rows[entry] % 5 * step));
      }
      Vector b(static_cast<std::size_t>(size) * (step == 3 ? 33 : 1));
      std::ranges::generate(b, draw);
      const bool transposed = (seed + step) % 2 == 1;
      uses.insert(solve(handle, b, &matrix, transposed).lu->pivots);
      for (std::size_t start = 0; start < b.size(); start += size) {
        ASSERT_LE(matrix.backward_error({&b[start], std::size_t(size)},
                                        {&x_[start], std::size_t(size)}, transposed),
                  1e-14)
            << "seed " << seed << ", step " << step;
      }
    }
  }
  EXPECT_EQ(uses.size(), 3U);
}

TEST_F(LuTest, RefinesAWeakPivotAndReplacesADecayedOne) {
  Handle& handle = add(dense({{1, 1}, {1, 2}}), {.ordering = Ordering::natural});
  EXPECT_EQ(solve(handle, {2, 3}).lu->pivots, PivotUse::reused);
  const Sparse weak = dense({{1e-10, 1}, {1, 2}});
  EXPECT_EQ(solve(handle, {1, 3}, &weak).lu->pivots, PivotUse::refined);
  EXPECT_LE(weak.backward_error(Vector{1, 3}, x_), 1e-14);
  handle.update_values(dense({{1e-17, 1}, {1, 2}}).values);
  EXPECT_EQ(solve(handle, {1, 3}).lu->pivots, PivotUse::repivoted);
  EXPECT_THAT(x_, ElementsAre(1, 1));
}

TEST_F(LuTest, ARefusedUpdateLeavesTheHandleAsItWas) {
  Handle& handle = add(dense({{2, 1}, {1, 3}}));
  const auto refused = [&](const Sparse& matrix, const Vector& b = {1, 1}) {
    return refusal([&] { solve(handle, b, &matrix); });
  };
  EXPECT_THAT(refused(dense({{1, 2}, {2, 4}})), StartsWith("SINGULAR: column"));
  EXPECT_THAT(refused(dense({{1, 0}, {2, 0}})), StartsWith("SINGULAR: column 1:"));
  EXPECT_THAT(refused(dense({{1, NAN}, {2, 1}})), StartsWith("NOT_FINITE: row 0, column 1:"));
  EXPECT_THAT(refused(dense({{1, 0}, {0, 1e-300}}), {1, 1e300}), StartsWith("OVERFLOW: row"));
  EXPECT_THAT(refused(dense({{1}})), StartsWith("LENGTH_MISMATCH"));
  solve(handle, {3, 4});
  EXPECT_THAT(x_, ElementsAre(1, 1));
}

TEST_F(LuTest, RefusesWhatCannotBeFactored) {
  const auto refused = [&](const Sparse& matrix, const LuSettings& settings = {}) {
    return refusal([&] { add(matrix, settings); });
  };
  EXPECT_THAT(refused({3, {0, 1, 2}, {0, 0, 2}, {1, 1, 1}}), StartsWith("SINGULAR: column 1:"));
  EXPECT_THAT(refused(laplacian(60), {.memory_budget_bytes = 1 << 20}),
              StartsWith("TOO_MUCH_FILL"));
  EXPECT_THAT(refused(laplacian(2), {.pivot_threshold = NAN}), StartsWith("BAD_OPTION"));
  EXPECT_THAT(refused(dense({{1, 1}, {1, 2}}), {.row_order = {0, 0}, .column_order = {0, 1}}),
              StartsWith("BAD_PERMUTATION: the row order holds 0 twice"));
  EXPECT_THAT(refused(dense({{1, 1}, {1, 1 + 1e-9}}), {.zero_pivot_tolerance = 1e-6}),
              HasSubstr("zero-pivot tolerance"));
}

TEST_F(LuTest, ABoostStandsInForAZeroPivotButNotForTheCheck) {
  const LuSettings settings{.ordering = Ordering::natural, .pivot_boost = 1e-8};
  Handle& handle = add(dense({{1, 1}, {1, 2}}), settings);
  const Sparse zero = dense({{0, 1}, {1, 2}});
  EXPECT_EQ(solve(handle, {1, 3}, &zero).lu->pivots, PivotUse::refined);
  EXPECT_THAT(x_, Pointwise(DoubleNear(1e-14), Vector{1, 1}));
  Handle& singular = add(dense({{1, 1}, {1, 1}}), settings);
  EXPECT_THAT(refusal([&] { solve(singular, {1, 2}); }), StartsWith("INACCURATE"));
}

TEST_F(LuTest, AWarningComesAndGoesWithTheCondition) {
  const Sparse good = dense({{1, 1}, {1, 2}});
  const Sparse bad = dense({{1, 1e-20}, {1, 2e-20}});
  Handle& handle = add(good);
  EXPECT_EQ(solve(handle, {1, 1}).lu->warning, "");
  EXPECT_THAT(solve(handle, {1, 1}, &bad).lu->warning, HasSubstr("past 1/epsilon"));
  EXPECT_EQ(solve(handle, {1, 1}, &good).lu->warning, "");
}

TEST_F(LuTest, TakesTheSmallestMatricesAndANaNInB) {
  solve(add({}), {});
  solve(add(dense({{4}})), {2});
  EXPECT_THAT(x_, ElementsAre(0.5));
  solve(add({2, {0, 1}, {1, 0}, {2, 4}}), {NAN, 8, 0, 0});
  EXPECT_THAT(x_, ElementsAre(2, ::testing::IsNan(), 0, 0));
}

TEST_F(LuTest, TakesAndReturnsTheCallersPivots) {
  Handle& handle = add(dense({{1, 200}, {3, 4}}), {.row_order = {1, 0}, .column_order = {1, 0}});
  const LuFactors factors = handle.factors();
  EXPECT_THAT(factors.row_order, ElementsAre(1, 0));
  EXPECT_THAT(factors.lower.values, ElementsAre(1, 50, 1));
  EXPECT_THAT(factors.upper.values, ElementsAre(4, 3, -149));
  EXPECT_EQ(handle.report({}).lu->pivot_source, PivotSource::given);
}

TEST_F(LuTest, StoredPivotsSpareALaterMatrixOrderingSearchAndTuning) {
  Sparse matrix = laplacian(12);
  const Vector b(matrix.size, 1);
  restart(testing::test_device());
  EXPECT_EQ(add(matrix).tune({{}, Effort::quick}, {}).status.source, PlanSource::tuned);
  const auto records = engine().stored_plans("", Detail::with_profile);
  engine().forget_plans("");
  engine().import_plans(records);

  restart(testing::test_device());
  matrix.values[0] = 9;
  const RunResult result = solve(add(matrix), b);
  EXPECT_EQ(result.plan.source, PlanSource::cached);
  EXPECT_EQ(result.lu->pivot_source, PivotSource::stored);
  EXPECT_EQ(result.lu->ordering_seconds + result.lu->search_seconds, 0);
  EXPECT_LE(matrix.backward_error(b, x_), 1e-14);

  auto damaged = records;
  for (TuningRecord& record : damaged) {
    if (record.payload.find('\0') != std::string::npos) record.payload.back() = 1;
  }
  restart(testing::test_device()).import_plans(damaged);
  EXPECT_EQ(solve(add(matrix), b).lu->pivot_source, PivotSource::searched);
  EXPECT_LE(matrix.backward_error(b, x_), 1e-14);
}

TEST_F(LuTest, EachCallerSolvesWithTheValuesThatItSent) {
  const Sparse first = laplacian(30);
  Handle& handle = add(first);
  const Vector b(first.size, 1);
  const auto work = [&](double factor) {
    Sparse own = first;
    for (double& value : own.values) value *= value > 0 ? factor : 1;
    for (int round = 0; round < 30; ++round) {
      Vector x(b.size());
      ValueArray values = own.values;
      handle.run({.use = {},
                  .b = std::as_bytes(std::span(b)),
                  .x = std::as_writable_bytes(std::span(x)),
                  .values = &values});
      EXPECT_LE(own.backward_error(b, x), 1e-14);
    }
  };
  const std::jthread other(work, 2);
  work(3);
}

}  // namespace
}  // namespace sktune
