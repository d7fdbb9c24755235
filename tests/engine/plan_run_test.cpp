// What every operation gets from running through a `PlanRun`.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <future>

#include "server/engine/general_handle.h"
#include "server/engine/search_handle.h"
#include "server/engine/triangle_handle.h"
#include "server/engine/tridiagonal_handle.h"
#include "tests/support/random_triangle.h"
#include "tests/support/scratch_folder.h"

namespace sktune {
namespace {

/// Ones on the diagonal and -1 above it.
MatrixInput bidiagonal(Index rows) {
  Buffer<Index> offsets{0};
  Buffer<Index> columns;
  Buffer<double> values;
  for (Index row = 0; row < rows; ++row) {
    for (Index column = row; column < std::min(row + 2, rows); ++column) {
      columns.push_back(column);
      values.push_back(column == row ? 1 : -1);
    }
    offsets.push_back(static_cast<Index>(columns.size()));
  }
  return {Format::csr, rows, rows, offsets, columns, values};
}

/// A handle whose stored plan is one variant, and is recorded to take a microsecond.
template <class Options>
std::shared_ptr<Handle> handle_by(std::string_view variant, Services& services, Index rows,
                                  const Options& options) {
  auto first = make_handle(services, bidiagonal(rows), options);
  TuningRecord record;
  record.key = first->report({}).key;
  record.levels = first->summary().levels;
  record.payload = fmt::format("levels 0..{} {}", record.levels.count, variant);
  record.plan_seconds = 1e-6;
  services.database.store(std::span(&record, 1));
  first.reset();
  return make_handle(services, bidiagonal(rows), options);
}

class PlanRunTest : public ::testing::Test {
 protected:
  template <class Options>
  void expect_tuned_again(const Options& options, RunRequest request = {}) {
    constexpr Index rows = 500'000;
    Services services({folder_.path() / "plans.db", "cpu", 1, true});
    const auto handle = handle_by("cpu.reference", services, rows, options);
    const std::vector<double> ones(rows, 1);
    const std::array<Index, 1> source{0};
    std::vector<double> x(rows);
    request.b = std::as_bytes(std::span(ones));
    if (handle->summary().is_graph()) request.b = std::as_bytes(std::span(source));
    request.x = std::as_writable_bytes(std::span(x));
    for (int run = 0; run < 64; ++run) {
      ASSERT_EQ(services.commons->counts.slow_plans, 0);
      ASSERT_EQ(handle->run(request).plan.source, PlanSource::cached);
    }
    EXPECT_EQ(services.commons->counts.slow_plans, 1);
  }

  testing::ScratchFolder folder_;
};

TEST_F(PlanRunTest, ASlowTridiagonalPlanIsTunedAgain) {
  expect_tuned_again(TridiagonalOptions());
}

TEST_F(PlanRunTest, ASlowSearchIsTunedAgain) {
  expect_tuned_again(SearchOptions());
}

TEST_F(PlanRunTest, AProductThatIsSlowWithinAnIterationIsTunedAgain) {
  RunRequest request;
  request.iteration.emplace().settings.max_iterations = 1;
  expect_tuned_again(GeneralOptions(), request);
}

TEST_F(PlanRunTest, TheReferenceAnswersBehindALongRunOnTheGpuUnlessThePlanIsKept) {
  Services services({folder_.path() / "plans.db", testing::test_device(), 1, false});
  const auto handle = handle_by("gpu.levels lanes=1", services, 3, TriangleOptions());
  const auto keeper = make_handle(services, bidiagonal(3), TriangleOptions{.keep_plan = true});
  const auto solve = [](Handle& own) {
    return std::async(std::launch::async, [&own] {
      const std::vector<double> b(3, 1);
      std::vector<double> x(3);
      const RunResult result = own.run(
          {.use = {}, .b = std::as_bytes(std::span(b)), .x = std::as_writable_bytes(std::span(x))});
      EXPECT_EQ(x, std::vector<double>({3, 2, 1}));
      return result.plan.id;
    });
  };
  const std::string plan = handle->report({}).status.id;
  std::future<std::string> kept;
  {
    const Queue long_run = services.hardware.gpu->take_queue();
    kept = solve(*keeper);
    EXPECT_NE(solve(*handle).get(), plan);
    EXPECT_EQ(kept.wait_for(std::chrono::milliseconds(20)), std::future_status::timeout);
  }
  EXPECT_EQ(kept.get(), plan);
  EXPECT_EQ(solve(*handle).get(), plan);
  EXPECT_EQ(services.hardware.gpu->faults(), Faults());
}

}  // namespace
}  // namespace sktune
