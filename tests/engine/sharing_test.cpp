// How work shares the machine: the pacer, the budgets and the cgroup's limits.
#include <gtest/gtest.h>

#include <future>
#include <thread>

#include "kernels/cpu/quota.h"
#include "kernels/cpu/team.h"
#include "matrix/buffer.h"
#include "server/engine/activity.h"
#include "server/engine/budget.h"
#include "server/engine/pacer.h"
#include "tests/support/scratch_folder.h"

namespace sktune {
namespace {

using namespace std::chrono_literals;
using Bytes = Buffer<std::byte>;

TEST(Pacer, LetsShortSolvesPastAMeasurementThatAwaitsALongRun) {
  Pacer pacer;
  auto long_run = pacer.admit_solve();
  std::atomic<bool> has_measured = false;
  const std::jthread tuner([&] { pacer.measure([&] { has_measured = true; }); });
  std::async(std::launch::async, [&] {
    // Until one has met the tuner.
    while (Activity::current().queued == 0s) std::ignore = pacer.admit_solve();
  }).wait();
  EXPECT_FALSE(has_measured);
  long_run.unlock();
}

TEST(Pacer, HoldsASolveForOneSliceOfALongMeasurement) {
  Pacer pacer(5ms);
  pacer.measure([&] { std::jthread([&] { std::ignore = pacer.admit_solve(); }).join(); });
  const Pacer::Records longest = pacer.records();
  EXPECT_GE(longest.wait_seconds, 5e-3);
  EXPECT_GE(longest.measurement_seconds, longest.wait_seconds);
}

TEST(Pacer, KeepsOtherThreadsShortJobsOffTheTeamWhileTuningWorks) {
  Pacer pacer;
  Team team(2);
  const auto gets_team = [&](double work) { return team.try_run(2, work, [](int) {}); };
  const auto another_gets_team = [&](double work) {
    return std::async(std::launch::async, gets_team, work).get();
  };
  pacer.prepare([&] {
    EXPECT_TRUE(gets_team(1e6));
    EXPECT_FALSE(another_gets_team(1e6));
    EXPECT_TRUE(another_gets_team(1e8));
  });
  EXPECT_TRUE(another_gets_team(1e6));
}

TEST(Pacer, GivesEachMeasurementTheMachineAmongOverlappingSolves) {
  Pacer pacer(1h);
  std::atomic<int> running = 0;
  std::array<std::jthread, 4> clients;
  for (auto run = 5ms; std::jthread & client : clients) {
    client = std::jthread([&, run = run++](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        Activity::current() = {};  // As in a new call, whose length nothing foretells.
        const auto admission = pacer.admit_solve();
        ++running;
        std::this_thread::sleep_for(run);
        --running;
      }
    });
  }
  while (running < std::ssize(clients)) std::this_thread::yield();
  for (int slice = 0; slice < 3; ++slice) {
    pacer.measure([&] {
      std::this_thread::sleep_for(1ms);
      EXPECT_EQ(running, 0);
    });
  }
}

class BudgetTest : public ::testing::Test {
 protected:
  bool evict(int /*memory*/) { return !std::exchange(idle, Bytes()).empty(); }

  Bytes idle;
  std::shared_ptr<Budget> whole =
      std::make_shared<Budget>(std::map<int, std::int64_t>{{host_memory, 1 << 20}},
                               std::bind_front(&BudgetTest::evict, this));
  std::shared_ptr<Budget> half = std::make_shared<Budget>(whole, 0.5, [](int) { return false; });
};

TEST_F(BudgetTest, EvictsToMakeRoomButNotForWhatCouldNeverFit) {
  {
    const ChargeTo server(whole.get());
    idle = Bytes(900 << 10);
  }
  const ChargeTo client(half.get());
  EXPECT_THROW(Bytes(600 << 10), OverBudget);
  EXPECT_FALSE(idle.empty());
  const Bytes fits(400 << 10);
  EXPECT_TRUE(idle.empty());
  EXPECT_THROW(Bytes(200 << 10), OverBudget);
  EXPECT_EQ(whole->used_bytes(host_memory), 400 << 10);
}

TEST_F(BudgetTest, FollowsWorkOntoTheTeamAndIsRefundedAnywhere) {
  std::vector<Bytes> pieces(64);
  {
    const ChargeTo client(half.get());
    Team(2).for_pieces(64, 1, [&](std::int64_t first, std::int64_t) {
      pieces[first] = Bytes(100);
      std::this_thread::sleep_for(100us);
    });
  }
  EXPECT_EQ(half->used_bytes(host_memory), 6400);
  std::jthread([&] { pieces.clear(); }).join();
  EXPECT_EQ(whole->used_bytes(host_memory), 0);
}

TEST_F(BudgetTest, AbandonedWorkStopsAtALargeAllocationAndBeforeARun) {
  const ChargeTo client(half.get());
  Activity::current().is_abandoned = [] { return true; };
  EXPECT_THROW(Bytes(100 << 10), Abandoned);
  std::this_thread::sleep_for(2ms);
  EXPECT_THROW(std::ignore = Pacer().admit_solve(), Abandoned);
  Activity::current() = {};
  EXPECT_EQ(whole->used_bytes(host_memory), 0);
}

TEST(Quota, ReadsBothVersionsOfCgroups) {
  testing::ScratchFolder root;
  for (const char* folder :
       {"proc/self", "sys/fs/cgroup/unit", "sys/fs/cgroup/memory", "sys/fs/cgroup/cpu,cpuacct"}) {
    std::filesystem::create_directories(root.path() / folder);
  }
  root.write("proc/self/cgroup", "0::/unit\n");
  root.write("sys/fs/cgroup/unit/memory.max", "max\n");
  root.write("sys/fs/cgroup/memory.max", "3000000\n");
  EXPECT_EQ(memory_quota(root.path()), 3'000'000);

  root.write("proc/self/cgroup", "4:memory:/pod\n1:cpu,cpuacct:/pod\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "2000000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "250000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(memory_quota(root.path()), 2'000'000);
  EXPECT_EQ(cpu_quota(root.path()), 2);
}

}  // namespace
}  // namespace sktune
