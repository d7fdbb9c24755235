// Handles, plans and tuning, with a real database and without the wire.
#include "server/engine/engine.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <thread>

#include "tests/support/random_triangle.h"
#include "tests/support/refusal.h"
#include "tests/support/scratch_folder.h"

namespace sktune {
namespace {

using ::testing::ElementsAre;
using testing::refusal;
using ::testing::StartsWith;
using Vector = std::vector<double>;

struct Entry {
  std::int32_t row;
  std::int32_t column;
  double value;
};

MatrixInput coordinates(std::int64_t rows, const std::vector<Entry>& entries) {
  Buffer<std::int32_t> outer;
  Buffer<std::int32_t> inner;
  Buffer<double> values;
  for (const auto& [row, column, value] : entries) {
    outer.push_back(row);
    inner.push_back(column);
    values.push_back(value);
  }
  return {Format::coo, rows, rows, outer, inner, values};
}

/// [2 0; 1 4], out of order and with the 4 in two parts.
MatrixInput small_lower() {
  return coordinates(2, {{1, 1, 3}, {0, 0, 2}, {1, 0, 1}, {1, 1, 1}});
}

RunResult run(Handle& handle, const Vector& b, Vector& x, bool transposed = false) {
  x.assign(b.size(), NAN);
  const std::int64_t rows = handle.summary().rows;
  return handle.run({.use = {transposed, rows == 0 ? 1 : std::ssize(b) / rows},
                     .b = std::as_bytes(std::span(b)),
                     .x = std::as_writable_bytes(std::span(x)),
                     .verify = true});
}

Vector solve(Handle& handle, const Vector& b, bool transposed = false) {
  Vector x;
  run(handle, b, x, transposed);
  return x;
}

class EngineTest : public ::testing::Test {
 protected:
  Engine& restart(bool background_tuning = false) {
    engine_.reset();
    engine_ = std::make_unique<Engine>(
        EngineOptions{folder_.path() / "plans.db", "cpu", 2, background_tuning});
    return *engine_;
  }
  Engine& engine() { return engine_ ? *engine_ : restart(); }
  Handle& add(MatrixInput matrix, const TriangleOptions& options = {}) {
    return *engine().find(engine().add(std::move(matrix), options));
  }

 private:
  testing::ScratchFolder folder_;
  std::unique_ptr<Engine> engine_;
};

TEST_F(EngineTest, SolvesBothDirectionsAndTakesNewValuesInTheOrderFirstSent) {
  Handle& handle = add(small_lower());
  EXPECT_THAT(solve(handle, {2, 9}), ElementsAre(1, 2));
  EXPECT_THAT(solve(handle, {4, 8}, true), ElementsAre(1, 2));
  handle.update_values(Buffer<double>{1, 4, 2, 1});
  EXPECT_THAT(solve(handle, {4, 6, 0, 2}), ElementsAre(1, 2, 0, 1));
  EXPECT_THAT(solve(handle, {8, 4}, true), ElementsAre(1, 2));
}

TEST_F(EngineTest, KeepsItsValuesWhenAnUpdateIsRefused) {
  Handle& handle = add(small_lower());
  EXPECT_THAT(refusal([&] { handle.update_values(Buffer<double>{1, 4, 2, -1}); }),
              StartsWith("ZERO_PIVOT: row 1:"));
  EXPECT_THAT(refusal([&] { handle.update_values(Buffer<double>{1, 4, INFINITY, 1}); }),
              StartsWith("NOT_FINITE: row 1, column 0:"));
  EXPECT_THAT(refusal([&] { handle.update_values(coordinates(2, {{0, 1, 1}})); }),
              StartsWith("PATTERN_CHANGED: row 0, column 1:"));
  EXPECT_THAT(solve(handle, {2, 9}), ElementsAre(1, 2));
}

TEST_F(EngineTest, AnUpdateThatSpoilsAReciprocalIsSolvedByDividing) {
  Handle& handle = add(small_lower(), {.keep_plan = true});
  Vector x;
  const std::string plan = run(handle, {2, 9}, x).plan.id;
  handle.update_values(Buffer<double>{3, 0x1p-1060, 1, 1});
  EXPECT_NE(run(handle, {0x1p-1060, 9}, x).plan.id, plan);
  EXPECT_THAT(x, ElementsAre(1, 2));
  handle.update_values(Buffer<double>{3, 2, 1, 1});
  EXPECT_EQ(run(handle, {2, 9}, x).plan.id, plan);
}

TEST_F(EngineTest, NeverDropsAnEntryOrAssumesADiagonalUnasked) {
  const auto full = coordinates(2, {{0, 0, 1}, {0, 1, 2}, {1, 0, 3}, {1, 1, 1}});
  EXPECT_THAT(refusal([&] { add(full); }), StartsWith("NOT_TRIANGULAR: row 0, column 1:"));
  EXPECT_THAT(refusal([&] { add(full, {Part::upper}); }),
              StartsWith("NOT_TRIANGULAR: row 1, column 0:"));
  EXPECT_THAT(solve(add(full, {Part::upper, true}), {5, 2}), ElementsAre(1, 2));

  const auto strict = coordinates(3, {{1, 0, 2}, {2, 0, 1}, {2, 1, 3}});
  EXPECT_THAT(refusal([&] { add(strict); }), StartsWith("MISSING_DIAGONAL: row 0:"));
  EXPECT_THAT(solve(add(strict, {.unit_diagonal = true}), {1, 4, 10}), ElementsAre(1, 2, 3));
}

TEST_F(EngineTest, SolvesAndTunesAnEmptyMatrix) {
  Handle& handle = add(coordinates(0, {}));
  EXPECT_THAT(solve(handle, {}), ElementsAre());
  EXPECT_EQ(handle.tune({}, {}).status.source, PlanSource::tuned);
}

TEST_F(EngineTest, ABarePatternsPlanServesValuesAfterARestart) {
  MatrixInput pattern = small_lower();
  pattern.values.reset();
  Handle& bare = add(pattern);
  EXPECT_THAT(refusal([&] { solve(bare, {2, 9}); }), StartsWith("NO_VALUES"));
  const std::string tuned = bare.tune({.use = {}, .effort = Effort::quick}, {}).status.id;

  restart();
  Vector x;
  const PlanStatus used = run(add(small_lower()), {2, 9}, x).plan;
  EXPECT_EQ(used.source, PlanSource::cached);
  EXPECT_EQ(used.id, tuned);
  EXPECT_EQ(run(add(small_lower()), {2, 9}, x, true).plan.source, PlanSource::estimated);
}

TEST_F(EngineTest, AStoredPlanThatCannotRunIsLeftUnused) {
  add(small_lower()).tune({.use = {}, .effort = Effort::quick}, {});
  auto records = engine().stored_plans("", Detail::with_profile);
  records.at(0).payload = "levels 0..2 cpu.team band=0 milestone_work=0 threads=999 tile_work=0";
  engine().import_plans(records);

  restart();
  Vector x;
  EXPECT_EQ(run(add(small_lower()), {2, 9}, x).plan.source, PlanSource::estimated);
  EXPECT_THAT(x, ElementsAre(1, 2));
}

TEST_F(EngineTest, TuningFinishesUnderLoadWhileUpdatesStayAtomic) {
  restart(true);
  Handle& handle = add(small_lower());
  Handle& keeper = add(small_lower(), {.keep_plan = true});
  Vector x;
  EXPECT_EQ(run(keeper, {2, 9}, x).plan.source, PlanSource::estimated);

  const std::jthread updater([&](const std::stop_token& stop) {
    for (double scale = 1; !stop.stop_requested(); scale = 3 - scale) {
      handle.update_values(Buffer<double>{3 * scale, 2 * scale, scale, scale});
    }
  });
  for (PlanSource source = PlanSource::estimated; source != PlanSource::tuned;) {
    source = run(handle, {2, 9}, x).plan.source;
    ASSERT_THAT(x, ::testing::AnyOf(ElementsAre(1, 2), ElementsAre(0.5, 1)));
  }
  EXPECT_EQ(engine().stored_plans("", Detail::summary).size(), 1);
  EXPECT_EQ(run(keeper, {2, 9}, x).plan.source, PlanSource::estimated);
}

}  // namespace
}  // namespace sktune
