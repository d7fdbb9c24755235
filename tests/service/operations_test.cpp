// LU, tridiagonal systems and searches through the C++ client and a real daemon.
#include <gmock/gmock.h>

#include "tests/service/fixture.h"
#include "tests/support/refusal.h"

namespace sktune::testing {
namespace {

using ::testing::ElementsAre;

class Operations : public ServiceTest {};

TEST_P(Operations, LuValuesTravelWithBAndOutlastARestart) {
  const Matrix<> matrix{
      .size = 2, .outer = {0, 2, 4}, .inner = {0, 1, 0, 1}, .values = {1, 1, 1, 2}};
  const client::Lu lu = client.lu(matrix.view(), {{.ordering = Ordering::natural}});
  EXPECT_THAT(lu.factors().upper.values, ElementsAre(1, 1, 1));

  const Vector b{1, 3};
  Vector x(2);
  const Vector decayed{1e-17, 1, 1, 2};
  EXPECT_EQ(lu.solve(b, x, {.values = std::span(decayed)}).lu->pivots, PivotUse::repivoted);
  EXPECT_THAT(x, ElementsAre(1, 1));
  EXPECT_THAT(lu.factors().row_order, ElementsAre(1, 0));

  const Vector singular{1, 0, 2, 0};
  EXPECT_THAT(refusal([&] { lu.solve(b, x, {.values = std::span(singular)}); }),
              ::testing::StartsWith("SINGULAR: column 1"));
  daemon.restart();
  lu.solve(b, x);
  EXPECT_THAT(x, ElementsAre(1, 1));
  EXPECT_EQ(lu.report().lu->factor_entries, 4);
}

TEST_P(Operations, TridiagonalValuesTravelWithB) {
  const Vector diagonals{0, 1, 1, /**/ 0, 0, 1, /**/ 1, 1, 0};
  const client::Tridiagonal system = client.tridiagonal(std::span(diagonals));
  const Vector b{2, 4, 5};
  Vector x(3);
  system.solve(b, x);
  EXPECT_THAT(x, ElementsAre(1, 2, 3));

  const Vector doubling{0, 0, 0, /**/ 2, 2, 2, /**/ 0, 0, 0};
  system.solve(b, x, {.values = std::span(doubling)});
  EXPECT_THAT(x, ElementsAre(1, 2, 2.5));
  EXPECT_THAT(refusal([&] { std::ignore = client.tridiagonal(std::span(diagonals).first(8)); }),
              ::testing::StartsWith("LENGTH_MISMATCH"));
}

TEST_P(Operations, ASearchReportsItsLastSource) {
  const Matrix<> path{.size = 3, .outer = {0, 1, 2, 2}, .inner = {1, 2}, .values = {1, 1}};
  const client::Graph graph = client.graph(path.view());
  daemon.restart();
  std::vector<std::int32_t> trees(12);
  const auto result = graph.search(std::array{2, 0}, trees, {.report_frontiers = true});
  EXPECT_THAT(trees, ElementsAre(-1, -1, 0, -1, -1, 2, /**/ 0, 1, 2, 0, 0, 1));
  EXPECT_THAT(result.frontier_sizes, ElementsAre(1, 1, 1));
  EXPECT_THAT(result.variants, ElementsAre(::testing::Field(&FrontierRun::frontiers, 3)));
  EXPECT_EQ(result.largest_degree, 1);
  EXPECT_THAT(refusal([&] { graph.search(std::array{0, 3}, trees); }),
              ::testing::StartsWith("BAD_SOURCE"));
}

INSTANTIATE_TEST_SUITE_P(Transports, Operations, every_transport,
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace sktune::testing
