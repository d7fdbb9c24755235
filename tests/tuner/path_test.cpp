#include "tuner/path.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace sktune {
namespace {

using ::testing::ElementsAre;

/// Lane 0 is the CPU and lane 1 the GPU. Each level has one row.
Profile profile_of(const std::vector<double>& cpu, const std::vector<double>& gpu,
                   Crossing crossing) {
  const Choice on_cpu{"cpu.a", {}};
  const Choice on_gpu{"gpu.a", {}};
  Profile profile{{}, {{on_cpu, on_cpu, cpu}, {on_gpu, on_gpu, gpu}}, crossing};
  for (Index level = 0; level < std::ssize(cpu); ++level) {
    profile.groups.push_back({{level, level + 1}, {1, 1}});
  }
  return profile;
}

TEST(CheapestPath, ChangesDeviceOnlyWhereThatPaysForItsHandovers) {
  const Profile profile =
      profile_of({50, 1, 50, 1, 1, 1}, {1, 4, 1, 9, 9, 9}, {.handover_seconds = 5});
  const Path path = cheapest_path(profile, {});
  EXPECT_THAT(path, ElementsAre(1, 1, 1, 0, 0, 0));
  EXPECT_EQ(to_text(plan_of(profile, path, &Lane::choice)), "levels 0..3 gpu.a\nlevels 3..6 cpu.a");
}

TEST(CheapestPath, ChargesCopiesToRowsAwayFromTheVectors) {
  const Profile profile = profile_of({3, 3}, {2, 2}, {.handover_seconds = 0.1, .row_seconds = 1});
  EXPECT_THAT(cheapest_path(profile, {Location::host}), ElementsAre(0, 0));
  EXPECT_THAT(cheapest_path(profile, {Location::device}), ElementsAre(1, 1));
  EXPECT_THAT(cheapest_path(profile, {Location::host, Side::gpu}), ElementsAre(1, 1));
}

TEST(CheapestPath, KeepsToTheLimitOnSegmentsEvenWhereHandoversAreFree) {
  std::vector<double> cpu;
  std::vector<double> gpu;
  for (int level = 0; level < 40; ++level) {
    cpu.push_back(level % 2 == 0 ? 1 : 2);
    gpu.push_back(level % 2 == 0 ? 2 : 1);
  }
  const Profile profile = profile_of(cpu, gpu, {});
  EXPECT_LE(plan_of(profile, cheapest_path(profile, {}), &Lane::choice).size(), max_segments);
}

TEST(SingleHandover, IsFoundEvenWhereItDoesNotPay) {
  const Profile profile = profile_of({1, 1, 1}, {2, 9, 3}, {.handover_seconds = 100});
  EXPECT_THAT(cheapest_single_handover(profile, Location::host, Side::gpu), ElementsAre(1, 0, 0));
  EXPECT_THAT(cheapest_single_handover(profile, Location::host, Side::cpu), ElementsAre(0, 0, 1));
}

}  // namespace
}  // namespace sktune
