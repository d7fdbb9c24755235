// LU through the C++ client and a real daemon.
#include <gmock/gmock.h>

#include "tests/service/fixture.h"
#include "tests/support/refusal.h"

namespace sktune::testing {
namespace {

using ::testing::ElementsAre;

class LuService : public ServiceTest {};

TEST_P(LuService, ValuesTravelWithBAndOutlastARestart) {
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

INSTANTIATE_TEST_SUITE_P(Transports, LuService, every_transport,
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace sktune::testing
