// The C++ client against a daemon that dies, restarts or freezes.
#include <future>
#include <stop_token>

#include "tests/service/fixture.h"

namespace sktune::testing {
namespace {

using namespace client;
using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class Recovery : public ServiceTest {};
INSTANTIATE_TEST_SUITE_P(, Recovery, every_transport, ::testing::PrintToStringParamName());

TEST(Restart, StoredPlanIsUsedWithNoProfiling) {
  const std::vector<std::string> with_opencl{"--device", "0"};
  Daemon daemon(with_opencl);
  Triangular sums = Client({.address = daemon.unix_address()}).triangular(running_sum(300).view());
  EXPECT_EQ(sums.plan_source(), PlanSource::estimated);
  const PlanReport tuned = sums.tune({.effort = Effort::quick});
  EXPECT_EQ(tuned.status.source, PlanSource::tuned);
  EXPECT_TRUE(tuned.record.value().gpu_seconds);

  daemon.restart(with_opencl);
  Vector x(300);
  const SolveResult result = sums.solve(Vector(300, 1), x);
  EXPECT_TRUE(counts_by(x, 1));
  EXPECT_EQ(result.plan.source, PlanSource::cached);
  EXPECT_EQ(result.plan.id, tuned.status.id);

  int steps = 0;
  const PlanReport again = sums.tune({.progress = [&](const std::string&, double) { ++steps; }});
  EXPECT_EQ(steps, 0);
  EXPECT_EQ(again.record, tuned.record);
}

TEST(Restart, PlanOfAnotherMachineIsLeftUnused) {
  Daemon daemon({"--device", "cpu", "--threads", "1"});
  const Client client({.address = daemon.unix_address()});
  Triangular sums = client.triangular(running_sum(300).view());
  const PlanReport tuned = sums.tune({.effort = Effort::quick});

  daemon.restart({"--device", "cpu", "--threads", "2"});
  const PlanReport report = sums.report();
  EXPECT_NE(report.key.machine, tuned.key.machine);
  EXPECT_EQ(report.status.source, PlanSource::estimated);
  EXPECT_FALSE(report.record);
  EXPECT_THAT(client.list_plans("", Profiles::include), ElementsAre(tuned.record.value()));
  Vector x(300);
  EXPECT_EQ(sums.solve(Vector(300, 1), x).plan.source, PlanSource::estimated);
}

TEST_P(Recovery, LatestValuesAreSentAgain) {
  Matrix<> matrix = small_lower();
  Triangular lower = client.triangular(matrix.view());
  std::ranges::fill(matrix.inner, -1);
  daemon.restart();
  EXPECT_THAT(solved(lower, {2, 10, 31}), ElementsAre(1, 2, 3));

  const Matrix<> diagonal{Format::coo, 3, {2, 0, 1}, {2, 0, 1}, {2, 2, 2}};
  lower.update_values(diagonal.view());
  daemon.restart();
  EXPECT_THAT(solved(lower, {2, 4, 6}), ElementsAre(1, 2, 3));

  Vector values{4, 4, 8, 2, 6, 16};
  daemon.restart();
  lower.update_values(values);
  std::ranges::fill(values, 0);
  EXPECT_THAT(refusal([&] { lower.update_values(values); }), StartsWith("ZERO_PIVOT"));
  daemon.restart();
  EXPECT_THAT(solved(lower, {4, 20, 62}), ElementsAre(1, 2, 3));
}

TEST_P(Recovery, WithoutACopyTheLossIsAnError) {
  const Triangular lower = client.triangular(small_lower().view(), {.keep_copy = false});
  daemon.restart();
  EXPECT_THAT(refusal([&] { solved(lower, {2, 10, 31}); }), StartsWith("UNKNOWN_HANDLE"));
}

TEST_P(Recovery, SolveInFlightOutlivesTheDaemon) {
  constexpr int rows = 1'000'000;  // More than a socket holds, so that the write is cut short.
  const Triangular sums = client.triangular(running_sum(rows).view());
  Vector vector(rows, 3);
  solved(sums, vector);
  daemon.freeze();
  auto result = sums.solve_async(vector, vector);
  EXPECT_EQ(result.wait_for(50ms), std::future_status::timeout);
  daemon.restart();
  result.get();
  EXPECT_TRUE(counts_by(vector, 3));
}

TEST_P(Recovery, FrozenDaemonMeetsDeadlinesAndCancellation) {
  constexpr int rows = 2'000'000;
  const Matrix<> matrix = running_sum(rows);
  Triangular sums = client.triangular(matrix.view());
  const Vector b(rows, 1);
  const SharedArray<double> x(rows);
  sums.solve(b, x);
  std::ranges::fill(x, 0);

  daemon.freeze();
  const CallOptions brief{.timeout = 100ms};
  EXPECT_THAT(refusal([&] { sums.solve(b, x, {}, brief); }), StartsWith("DEADLINE_EXCEEDED"));
  std::stop_source stop;
  auto result = sums.solve_async(b, x, {}, {.stop = stop.get_token()});
  EXPECT_EQ(result.wait_for(20ms), std::future_status::timeout);
  stop.request_stop();
  EXPECT_THAT(refusal([&] { result.get(); }), StartsWith("CANCELLED"));

  daemon.thaw();
  EXPECT_TRUE(counts_by(solved(sums, b), 1));
  EXPECT_TRUE(counts_by(x, 0));
}

TEST_P(Recovery, UpdateThatTimesOutChangesNothing) {
  Triangular lower = client.triangular(small_lower().view());
  lower.update_values(small_lower().values);
  daemon.freeze();
  EXPECT_THAT(refusal([&] { lower.update_values(Vector(6, 1), {.timeout = 50ms}); }),
              StartsWith("DEADLINE_EXCEEDED"));
  daemon.thaw();
  EXPECT_THAT(solved(lower, {2, 10, 31}), ElementsAre(1, 2, 3));
}

TEST_P(Recovery, RetriesEnd) {
  ClientOptions impatient = options();
  impatient.retry_time = 50ms;
  const Triangular lower = Client(impatient).triangular(small_lower().view());
  EXPECT_EQ(daemon.stop(SIGTERM), 0);
  EXPECT_THAT(refusal([&] { solved(lower, {2, 10, 31}); }), StartsWith("UNAVAILABLE"));
  EXPECT_THAT(refusal([&] { std::ignore = client.hardware(); }), HasSubstr(options().address));

  daemon.start();
  EXPECT_THAT(solved(client.triangular(small_lower().view()), {2, 10, 31}), ElementsAre(1, 2, 3));
}

TEST(Tuning, StopsWhenCancelled) {
  const Daemon daemon;
  const Client client({.address = daemon.unix_address()});
  Triangular sums = client.triangular(running_sum(500'000).view());
  std::stop_source stop;
  const TuneOptions options{.effort = Effort::patient,
                            .progress = [&](const std::string&, double) { stop.request_stop(); }};
  EXPECT_THAT(refusal([&] { sums.tune(options, {.stop = stop.get_token()}); }),
              StartsWith("CANCELLED"));
  // Had the first tuning gone on, this would have found its plan stored.
  EXPECT_EQ(sums.tune({.effort = Effort::quick}).record.value().effort, "quick");
}

}  // namespace
}  // namespace sktune::testing
