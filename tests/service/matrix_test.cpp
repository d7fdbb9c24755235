// Products, iterations and preconditioners through the C++ client.
#include <array>

#include "tests/service/fixture.h"

namespace sktune::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;
using ::testing::StartsWith;

class GeneralMatrix : public ServiceTest {};
INSTANTIATE_TEST_SUITE_P(, GeneralMatrix, every_transport);

TEST_P(GeneralMatrix, MultipliesARectangle) {
  const Matrix<> wide{.size = 2, .outer = {0, 2, 3}, .inner = {0, 2, 1}, .values = {1, 2, 3}};
  client::MatrixView view = wide.view();
  view.columns = 3;  // [1 0 2; 0 3 0]
  const client::Matrix matrix = client.matrix(view);
  Vector y{1, 1};
  const auto result =
      matrix.multiply(Vector{1, 2, 3}, y, {.alpha = 2, .beta = -1, .time_phases = true});
  EXPECT_THAT(y, ElementsAre(13, 11));
  EXPECT_GT(result.kernel_seconds, 0);
  Vector z(6);
  matrix.multiply(Vector{1, 0, 1, 1}, z, {.transposed = true});
  EXPECT_THAT(z, ElementsAre(1, 0, 2, 1, 3, 2));
  EXPECT_THAT(refusal([&] { matrix.multiply(y, z); }), StartsWith("LENGTH_MISMATCH"));
}

TEST_P(GeneralMatrix, IteratesAcrossARestart) {
  const client::Matrix matrix = client.matrix(small_lower().view());
  const auto jacobi =
      client.preconditioner(small_lower().view(), client::PreconditionerKind::jacobi);
  daemon.restart();
  Vector x{1, 0, 0};  // Right in its first row, which leaves two iterations of three.
  Vector residuals;
  const auto result =
      matrix.solve(Vector{2, 10, 31}, x,
                   {.settings = {IterativeMethod::gmres},
                    .preconditioner = &jacobi,
                    .starts_from_x = true,
                    .on_residual = [&](double each) { residuals.push_back(each); }});
  EXPECT_TRUE(result.converged());
  EXPECT_EQ(result.iterations, 2);
  EXPECT_EQ(residuals.size(), 2);
  EXPECT_THAT(x, Pointwise(DoubleNear(1e-13), Vector{1, 2, 3}));
}

TEST_P(GeneralMatrix, TakesTheCallersFactors) {
  // L U = [2 2 2; 2 6 6; 1 4 12], and so A = [6 6 2; 4 12 1; 2 2 2].
  const Matrix<> lower = small_lower();
  const Matrix<> upper{client::Format::csc, 3, lower.outer, lower.inner, Vector(6, 1)};
  std::array places{1, 2, 0};
  const client::Factors factors{lower.view(), upper.view(), places, places};
  Vector x(3);
  client.preconditioner(factors).solve(Vector{24, 31, 12}, x);
  EXPECT_THAT(x, ElementsAre(1, 2, 3));
  places[2] = 1;
  EXPECT_THAT(refusal([&] { static_cast<void>(client.preconditioner(factors)); }),
              StartsWith("BAD_PERMUTATION"));
}

}  // namespace
}  // namespace sktune::testing
