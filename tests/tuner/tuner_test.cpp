// The tuner on real triangles and a real OpenCL device.
#include "tuner/tuner.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "kernels/triangular/solve_operation.h"
#include "tests/support/random_triangle.h"
#include "tuner/profile.h"

namespace sktune {
namespace {

using testing::Shape;

std::vector<TuningRecord> tune_triangle(const std::string& device, Shape shape, Index rows,
                                        const ProgressCallback& progress = {}) {
  testing::Random random(rows);
  Hardware hardware(device, 2);
  const auto pattern = std::make_shared<Pattern>(testing::random_lower(random, shape, rows));
  const triangular::SolveOperation operation(
      {std::make_shared<triangular::Sweep>(pattern, false, false), Precision::f64, &hardware});
  Pace pace;
  return tune(operation, {}, Effort::quick, pace, progress);
}

TEST(Tuner, ProfilesEveryLevelOnBothDevicesAndStoresTheWinnerOfTheRace) {
  std::vector<double> fractions;
  const auto records =
      tune_triangle(testing::test_device(), Shape::scattered, 5000,
                    [&](const Progress& now) { fractions.push_back(now.fraction); });
  EXPECT_TRUE(std::ranges::is_sorted(fractions));
  EXPECT_EQ(fractions.back(), 1);
  ASSERT_EQ(records.size(), 2);
  EXPECT_EQ(records[0].key.location, "host");
  EXPECT_EQ(records[1].key.location, "device");

  for (const TuningRecord& record : records) {
    EXPECT_EQ(record.rows, 5000);
    EXPECT_EQ(std::ssize(record.profile), record.levels.count);
    double oracle_seconds = 0;
    for (const LevelTime& level : record.profile) {
      const double gpu_seconds = level.gpu_seconds.value_or(NAN);
      EXPECT_EQ(level.oracle_device, gpu_seconds < level.cpu_seconds ? "gpu" : "cpu");
      oracle_seconds += std::min(gpu_seconds, level.cpu_seconds);
    }
    EXPECT_GT(oracle_seconds, 0);
    EXPECT_DOUBLE_EQ(record.oracle_seconds, oracle_seconds);

    for (const char* devices : {"cpu", "gpu", "mixed"}) {
      EXPECT_THAT(record.race,
                  ::testing::Contains(::testing::Field(&RaceResult::devices, devices)));
    }
    EXPECT_TRUE(std::ranges::is_sorted(record.race, {}, &RaceResult::seconds));
    EXPECT_EQ(record.payload, record.race.front().plan);
    EXPECT_EQ(record.plan_seconds, record.race.front().seconds);
  }
}

TEST(Tuner, RacesTheEstimateThoughTheSearchWouldNeverFindIt) {
  struct Cautious : triangular::SolveOperation {
    using SolveOperation::SolveOperation;
    [[nodiscard]] Plan estimate(Index /*columns*/) const override { return reference(); }
  };
  testing::Random random(1);
  Hardware hardware("cpu", 1);
  const auto pattern = std::make_shared<Pattern>(testing::random_lower(random, Shape::band, 300));
  const Cautious operation(
      {std::make_shared<triangular::Sweep>(pattern, false, false), Precision::f64, &hardware});
  Pace pace;
  EXPECT_THAT(
      tune(operation, {}, Effort::quick, pace).at(0).race,
      ::testing::Contains(::testing::Field(&RaceResult::plan, to_text(operation.reference()))));
}

TEST(Tuner, TimesNeighboursTogetherWhereThereAreTooManyLevels) {
  const auto records = tune_triangle("cpu", Shape::chain, 1'000'000);
  ASSERT_EQ(records.size(), 1);
  EXPECT_LE(std::ssize(records[0].profile), max_profile_groups);
  std::int64_t next = 0;
  for (const LevelTime& group : records[0].profile) {
    ASSERT_EQ(group.first_level, next);
    ASSERT_EQ(group.level_count, 16);
    ASSERT_FALSE(group.gpu_seconds);
    next += group.level_count;
  }
  EXPECT_EQ(next, 1'000'000);
}

TEST(Tuner, StopsWhenItsProgressCallbackThrows) {
  const auto cancel = [](const Progress& now) {
    if (now.phase == "profile") throw std::runtime_error("enough");
  };
  EXPECT_THROW(tune_triangle("cpu", Shape::band, 300, cancel), std::runtime_error);
}

}  // namespace
}  // namespace sktune
