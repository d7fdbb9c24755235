#include "kernels/cpu/team.h"

#include <gtest/gtest.h>

#include <limits>

#include "kernels/cpu/quota.h"
#include "tests/support/long_job.h"
#include "tests/support/scratch_folder.h"

namespace sktune {
namespace {

TEST(Team, RunsEachMemberOnceForCallersOnAnyCpu) {
  for (const int size : {0, 3}) {
    Team team(size);
    std::vector<std::jthread> callers(3);
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] {
        for (int job = 0; job < 200; ++job) {
          std::vector<int> calls(1 + (job % team.size()), 0);
          team.run(static_cast<int>(calls.size()), 1e9, [&](int member) { ++calls[member]; });
          ASSERT_EQ(calls, std::vector<int>(calls.size(), 1));
        }
      });
    }
  }
}

TEST(Team, LeavesSmallWorkToItsCallerDuringALongJob) {
  Team team(3);
  const testing::LongJob long_job(team);
  std::vector<int> members;
  const auto job = [&](int member) { members.push_back(member); };
  EXPECT_FALSE(team.try_run(3, 1000, job));
  EXPECT_FALSE(team.try_run(3, 1e6, job));
  team.run(3, 1000, job);
  EXPECT_EQ(members, std::vector({0, 1, 2}));
}

TEST(Turns, LetNobodyPastAWaiterWhoIsOverdue) {
  using namespace std::chrono_literals;
  Turns turns;
  turns.lock();
  bool has_had_turn = false;
  const std::jthread waiter([&] {
    const std::scoped_lock turn(turns);
    has_had_turn = true;
  });
  // As an iteration does between its bursts. A plain mutex may never change hands here.
  while (!has_had_turn) {
    std::this_thread::sleep_for(2ms);
    turns.unlock();
    turns.lock();
  }
  EXPECT_FALSE(turns.lock_unless_held_for(1ms));
  turns.unlock();
  EXPECT_TRUE(turns.lock_unless_held_for(1ms));
  turns.unlock();
}

TEST(CpuQuota, IsTheTightestOfTheGroupAndItsAncestors) {
  testing::ScratchFolder root;
  EXPECT_EQ(cpu_quota(root.path()), std::numeric_limits<int>::max());

  std::filesystem::create_directories(root.path() / "proc/self");
  std::filesystem::create_directories(root.path() / "sys/fs/cgroup/slice/unit");
  root.write("proc/self/cgroup", "1:name=systemd:/other\n0::/slice/unit\n");
  root.write("sys/fs/cgroup/slice/unit/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/slice/cpu.max", "350000 100000\n");
  EXPECT_EQ(cpu_quota(root.path()), 3);
  root.write("sys/fs/cgroup/cpu.max", "50000 100000\n");
  EXPECT_EQ(cpu_quota(root.path()), 1);
}

}  // namespace
}  // namespace sktune
