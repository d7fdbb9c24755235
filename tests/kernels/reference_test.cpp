// The serial reference and the level analysis, against systems solved by hand.
#include "kernels/triangular/reference.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "kernels/plan.h"
#include "sktune/error.h"

namespace sktune::triangular {
namespace {

using ::testing::ElementsAre;

// [2 0 0 0; 1 4 0 0; 0 0 5 0; 0 3 1 2]
const Pattern lower{4, 4, {0, 1, 3, 4, 7}, {0, 0, 1, 2, 1, 2, 3}};
const Buffer<double> lower_values{2, 1, 4, 5, 3, 1, 2};

Sweep sweep_of(const Pattern& pattern, bool backward = false, bool unit_diagonal = false) {
  return {std::make_shared<Pattern>(pattern), backward, unit_diagonal};
}

std::vector<double> solve(const Sweep& sweep, const ValueArray& values,
                          const std::vector<double>& b) {
  std::vector<double> x(b.size());
  solve_by_reference(sweep, values, std::as_bytes(std::span(b)),
                     std::as_writable_bytes(std::span(x)));
  return x;
}

TEST(Reference, SolvesEachColumnOfALowerTriangle) {
  EXPECT_THAT(solve(sweep_of(lower), lower_values, {2, 9, 15, 17, -2, -1, 0, 2}),
              ElementsAre(1, 2, 3, 4, -1, 0, 0, 1));
}

TEST(Reference, SolvesAnUpperTriangle) {
  const Pattern upper = transpose(lower).pattern;
  EXPECT_THAT(solve(sweep_of(upper, true), Buffer<double>{2, 1, 4, 3, 5, 1, 2}, {4, 20, 19, 8}),
              ElementsAre(1, 2, 3, 4));
}

TEST(Reference, IgnoresStoredValuesOnAUnitDiagonal) {
  EXPECT_THAT(solve(sweep_of(lower, false, true), lower_values, {1, 3, 3, 13}),
              ElementsAre(1, 2, 3, 4));
}

TEST(Levels, FollowTheLongestChainOfDependencies) {
  const Sweep sweep = sweep_of(lower);
  EXPECT_THAT(sweep.levels(), ElementsAre(::testing::FieldsAre(2, 2), ::testing::FieldsAre(1, 2),
                                          ::testing::FieldsAre(1, 3)));
}

TEST(BackwardError, IsTheWorstRowsResidualOverItsScale) {
  Team team(1);
  const auto error_of = [&](const std::vector<double>& x) {
    const std::vector<double> b{2, 9, 15, 17};
    return backward_error(sweep_of(lower), lower_values, std::as_bytes(std::span(b)),
                          std::as_bytes(std::span(x)), team);
  };
  EXPECT_EQ(error_of({1, 2, 3, 4}), 0);
  EXPECT_DOUBLE_EQ(error_of({1, 2, 3, 5}), 2.0 / (6 + 3 + 10 + 17));
  EXPECT_EQ(error_of({1, 2, 3, NAN}), std::numeric_limits<double>::infinity());
}

TEST(PlanText, ReadsBackAndRefusesAnythingElse) {
  const Plan plan{{{0, 3}, {"gpu.flow", {{"warps", 8}}}}, {{3, 5}, {"cpu.reference", {}}}};
  EXPECT_EQ(parse_plan(to_text(plan), 5), plan);
  EXPECT_THROW(parse_plan(to_text(plan), 6), Error);
  for (const char* text : {"", "levels 1..5 a", "levels 0..5 a b", "levels 0..5 a b=x",
                           "levels 0..2 a\nlevels 3..5 a", "levels 0..99999999999 a"}) {
    EXPECT_THROW(parse_plan(text, 5), Error) << text;
  }
}

}  // namespace
}  // namespace sktune::triangular
