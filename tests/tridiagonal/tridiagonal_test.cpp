// Seeded properties that hold every variant to the bound on backward error, and then the handle.
// With $SKTUNE_TEST_CASES above 1 there are more cases, and more shapes of kernel are compiled.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "bench/tridiagonal/systems.h"
#include "kernels/tridiagonal/reference.h"
#include "kernels/tridiagonal/solve_operation.h"
#include "server/engine/tridiagonal_handle.h"
#include "tests/support/random_triangle.h"
#include "tests/support/refusal.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/test_scale.h"
#include "tests/support/until_tests_end.h"

namespace sktune::tridiagonal {
namespace {

using sktune::testing::between;
using sktune::testing::Random;
using sktune::testing::refusal;
using sktune::testing::sized;
using sktune::testing::thoroughness;
using Vector = Buffer<double>;

Hardware& hardware() {
  static auto& shared =
      sktune::testing::until_tests_end<Hardware>(sktune::testing::test_device(), 3);
  return shared;
}

template <class Reals>
auto bytes(Reals& reals) {
  return std::as_writable_bytes(std::span(reals));
}

struct Case {
  Context context;
  Choice choice;
  Kind kind = Kind::dominant;
  Index columns = 1;
  Mode mode = {};
  std::uint64_t seed = 0;

  [[nodiscard]] std::string text() const {
    const Shape& shape = context.shape;
    return (::testing::Message() << to_text({{{0, 1}, choice}}) << ", " << kind_names.at(int(kind))
                                 << ", " << shape.rows << " x " << shape.systems << " x " << columns
                                 << (shape.interleaved ? " interleaved" : "")
                                 << (mode.transposed ? " transposed" : "")
                                 << (context.pivots ? " pivoting " : " ")
                                 << name_of(context.precision) << ", seed " << seed)
        .GetString();
  }

  [[nodiscard]] bool solve(const ValueArray& values, std::span<const std::byte> b,
                           std::span<std::byte> x, bool is_fresh = false) const {
    const auto runner = SolveOperation(context)
                            .schedule({{{0, 1}, choice}})
                            ->bind(std::make_shared<ValueArray>(values));
    const auto& solver = static_cast<const Solver&>(*runner);
    // A second run uses what the first has kept.
    Buffer<std::byte> first(x.size());
    if (!solver.attempt(b, first, {mode.transposed, is_fresh})) return false;
    EXPECT_TRUE(solver.attempt(b, x, mode));
    EXPECT_EQ(std::memcmp(first.data(), x.data(), x.size()), 0);
    return true;
  }
};

template <class Real>
void check_case(const Case& own) {
  SCOPED_TRACE(own.text());
  const Shape& shape = own.context.shape;
  Team& team = hardware().team;
  ValueArray values = make_values<Real>(own.kind, shape, own.seed, NAN, team);
  Buffer<Real> b = make_vector<Real>(shape.size() * own.columns, own.seed, team);
  Buffer<Real> x(b.size(), NAN);
  ASSERT_TRUE(own.solve(values, bytes(b), bytes(x), own.kind == Kind::dominant));
  EXPECT_LE(backward_error({shape, &values, own.mode.transposed}, bytes(b), bytes(x), team),
            backward_error_bound(own.context.precision));

  Buffer<Real> alone(shape.size());
  ASSERT_TRUE(own.solve(values, bytes(b).last(bytes(alone).size()), bytes(alone)));
  EXPECT_TRUE(std::equal(alone.begin(), alone.end(), x.end() - shape.size()));

  // One row, anywhere, that the variant must not answer for.
  const Index place = own.seed * 7919 % shape.size();
  auto& reals = std::get<Buffer<Real>>(values);
  for (const Real spoilt : {Real{NAN}, Real{INFINITY}, Real{0}}) {
    if (spoilt == 0 && own.context.pivots) {
      reals[place] = reals[(2 * shape.size()) + place] = 0;
    }
    reals[shape.size() + place] = spoilt;
    EXPECT_FALSE(own.solve(values, bytes(b), bytes(x), true)) << spoilt;
  }
}

void check(const Case& own) {
  own.context.precision == Precision::f32 ? check_case<float>(own) : check_case<double>(own);
}

/// Every kind that the method takes, on shapes that end anywhere in a chunk, a piece and a tile.
void check_variant(const Choice& choice, Context context, int cases, Index most_rows) {
  Random random(most_rows);
  context.hardware = &hardware();
  for (int index = 0; index < cases * thoroughness(); ++index) {
    Case own{context, choice};
    Shape& shape = own.context.shape;
    shape.rows = between(random, 1, std::max(most_rows >> (index % 5 * 3), 3));
    if (index % 7 == 0) shape.rows = std::bit_floor<unsigned>(shape.rows);
    shape.systems = between(random, 1, std::clamp(most_rows / shape.rows, 2, 150));
    if (shape.interleaved) ++shape.systems;
    const bool takes_poisson = choice.variant != "gpu.cyclic";
    own.kind = static_cast<Kind>(between(random, 0, context.pivots ? 6 : int{takes_poisson}));
    // In single precision a long Laplacian is singular to working accuracy.
    if (context.precision == Precision::f32 && shape.rows > 1000 && !context.pivots) own.kind = {};
    own.columns = index % 3 == 0 ? between(random, 2, 9) : 1;
    own.mode.transposed = index % 2 == 1;
    own.seed = index;
    check(own);
  }
}

std::vector<Context> all_contexts() {
  std::vector<Context> contexts;
  for (int bits = 0; bits < 8; ++bits) {
    contexts.push_back({{.interleaved = (bits & 1) != 0},
                        (bits & 2) != 0,
                        (bits & 4) != 0 ? Precision::f32 : Precision::f64});
  }
  return contexts;
}

void check_cpu_variants() {
  for (const Context& context : all_contexts()) {
    check_variant({"cpu.thomas", {{"threads", 2}}}, context, 20, 3000);
    check_variant({"cpu.lanes", {{"threads", 1}, {"abreast", 4}}}, context, 20, 3001);
    check_variant({"cpu.lanes", {{"threads", 3}, {"abreast", 1}}}, context, 5, 3002);
    check_variant({"cpu.partitioned", {{"threads", 1}, {"span", 2}}}, context, 20, 9000);
    check_variant({"cpu.partitioned", {{"threads", 3}, {"span", 16}}}, context, 5, 40'000);
  }
}

TEST(TridiagonalVariants, OnTheCpuWithEachWidthOfVector) {
  for (const std::int64_t disabled :
       std::array<std::int64_t, 3>{HWY_AVX3 | HWY_AVX2, HWY_AVX3, 0}) {
    hwy::DisableTargets(disabled);
    check_cpu_variants();
  }
}

// Each context is a program to compile, so by default each kernel gets only some.
TEST(TridiagonalVariants, OnTheDevice) {
  const bool is_all = thoroughness() > 1;
  for (int index = 0; const Context& context : all_contexts()) {
    Choice partitioned{"gpu.partitioned", {{"items", index == 0 ? 128 : 32}, {"rows", 8}}};
    if (context.shape.interleaved) partitioned.settings["abreast"] = 4;
    const bool has_links = context.precision == Precision::f64 || is_all;
    if (is_all || index < 3 || index == 7) {
      check_variant(partitioned, context, sized(20, 4), has_links ? sized(20'000, 2500) : 500);
    }
    if (is_all || index < 4) {
      check_variant({"gpu.systems", {{"items", 64}, {"rows", 4}}}, context, sized(10, 4),
                    sized(700, 200));
    }
    if (!context.pivots && (is_all || index < 2)) {
      check_variant({"gpu.cyclic", {{"items", 256}}}, context, sized(15, 4), 1024);
    }
    ++index;
  }
}

TEST(TridiagonalVariants, ReduceLinksOnSeveralLevels) {
  // Pieces of 64 rows, and 256 links to a work-group.
  for (const Index rows : {64 * 32 + 1, 64 * 256 + 1}) {
    check({{{rows, 5, true}, false, Precision::f64, &hardware()},
           {"gpu.partitioned", {{"items", 32}, {"rows", 8}, {"abreast", 4}}},
           Kind::poisson});
  }
}

TEST(TridiagonalVariants, ReduceTheLinksOfVeryLongSystems) {
  check({{{8 * 256 * 64 + 9, 5, true}, false, Precision::f64, &hardware()},
         {"gpu.partitioned", {{"items", 32}, {"rows", 8}, {"abreast", 32}}},
         Kind::poisson});
  check({{{256 * 257 + 3, 1}, true, Precision::f64, &hardware()},
         {"gpu.partitioned", {{"items", 32}, {"rows", 8}}},
         Kind::indefinite,
         2});
}

class TridiagonalHandle : public ::testing::Test {
 protected:
  /// The values are the three diagonals.
  std::shared_ptr<Handle> make(const Vector& values, const TridiagonalOptions& options = {}) {
    const std::int64_t rows = std::ssize(values) / 3;
    return make_handle(services_, {Format::csr, rows, rows, {}, {}, values}, options);
  }

  std::shared_ptr<Handle> bare(std::int64_t rows, const TridiagonalOptions& options = {}) {
    return make_handle(services_, {Format::csr, rows, rows, {}, {}, {}}, options);
  }

  Vector solve(Handle& handle, Vector b, const Vector& fresh = {}, bool transposed = false) {
    Vector x(b.size());
    ValueArray values = fresh;
    const std::int64_t rows = handle.summary().rows;
    result_ = handle.run({.use = {transposed, rows == 0 ? 1 : std::ssize(b) / rows},
                          .b = bytes(b),
                          .x = bytes(x),
                          .verify = true,
                          .values = fresh.empty() ? nullptr : &values});
    return x;
  }

  sktune::testing::ScratchFolder folder_;
  Services services_{{folder_.path() / "plans.db", "cpu", 2, false}};
  RunResult result_;
};

/// [0 1 0; 1 0 1; 0 1 1]
const Vector zero_pivots{NAN, 1, 1, 0, 0, 1, 1, 1, NAN};

TEST_F(TridiagonalHandle, SolvesSystemsWorkedByHand) {
  EXPECT_EQ(solve(*make(zero_pivots), {2, 4, 5}), (Vector{1, 2, 3}));
  EXPECT_EQ(solve(*make({9, 4, 9}), {2, 8}), (Vector{0.5, 2}));
  const auto pair = make({0, 1, 2, 4, 0, 0});  // [2 0; 1 4]
  EXPECT_EQ(solve(*pair, {2, 9}), (Vector{1, 2}));
  EXPECT_EQ(solve(*pair, {4, 8}, {}, true), (Vector{1, 2}));
  EXPECT_EQ(solve(*make({0, 0, 1, 0, 2, 1, 4, 1, 0, 1, 0, 0}, {2, true}), {2, 7, 9, 4}),
            (Vector{1, 3, 2, 4}));
  EXPECT_EQ(solve(*make({}, {0}), {}), Vector{});
  EXPECT_EQ(solve(*pair, {}), Vector{});
}

TEST_F(TridiagonalHandle, TakesASparseMatrixAndItsValuesInOrder) {
  using Indices = Buffer<std::int32_t>;
  const auto coordinates = [](Indices rows, Indices columns, Vector values) {
    return MatrixInput{Format::coo, 3, 3, std::move(rows), std::move(columns), std::move(values)};
  };
  const MatrixInput matrix =
      coordinates({2, 0, 1, 1, 2, 2}, {2, 1, 0, 2, 1, 2}, {0.25, 1, 1, 1, 1, 0.75});
  const auto handle = make_handle(services_, matrix, TridiagonalOptions());
  EXPECT_EQ(solve(*handle, {2, 4, 5}), (Vector{1, 2, 3}));
  EXPECT_EQ(handle->summary().fingerprint, bare(3)->summary().fingerprint);
  handle->update_values(Vector{1, 2, 2, 2, 2, 1});
  EXPECT_EQ(solve(*handle, {4, 8, 10}), (Vector{1, 2, 3}));
  handle->update_values(coordinates({0, 1, 2}, {0, 1, 2}, {1, 2, 4}));
  EXPECT_EQ(solve(*handle, {4, 4, 4}), (Vector{4, 2, 1}));
  EXPECT_EQ(refusal([&] { handle->update_values(coordinates({2}, {0}, {1})); }),
            "NOT_TRIDIAGONAL: row 2, column 0: the entry is off the three diagonals of its system");
  EXPECT_TRUE(refusal([&] {
                make_handle(services_, matrix, TridiagonalOptions{3});
              }).starts_with("NOT_TRIDIAGONAL: row 0, column 1"));
}

TEST_F(TridiagonalHandle, RefusesBadValuesAndKeepsTheEarlierOnes) {
  const Vector good{0, 1, 0, 1, 2, 2, 2, 2, 0, 0, 0, 0};
  const auto handle = make(good, {2});
  const auto refused = [&](const Vector& values) {
    const std::string on_update = refusal([&] { handle->update_values(values); });
    EXPECT_EQ(refusal([&] { solve(*handle, {1, 1, 1, 1}, values); }), on_update);
    EXPECT_EQ(solve(*handle, {2, 3, 4, 6}), (Vector{1, 1, 2, 2}));
    return on_update;
  };
  EXPECT_EQ(refused({0, 1, 0, 1, 2, 2, 1, 1, 0, 0, 1, 0}),
            "SINGULAR: row 3: the matrix is singular: no pivot is left (system 1 at its row 1, "
            "counted from 0)");
  EXPECT_TRUE(
      refused({0, 1, 0, NAN, 2, 2, 2, 2, 0, 0, 0, 0}).starts_with("NOT_FINITE: row 3, column 2"));
  EXPECT_TRUE(refused({1, 2, 3}).starts_with("LENGTH_MISMATCH"));
  EXPECT_TRUE(refusal([&] { make(good, {3}); }).starts_with("BAD_SHAPE"));
  EXPECT_TRUE(refusal([&] { solve(*bare(1), {1}); }).starts_with("NO_VALUES"));
  EXPECT_TRUE(refusal([&] { solve(*make({0, 1e-300, 0}), {1e300}); }).starts_with("OVERFLOW"));
}

// The partitioned method rounds where the reference is exact, and so meets no exact zero.
TEST_F(TridiagonalHandle, SeesThatAFreshNeumannProblemIsSingular) {
  for (const Index rows : {5, 777, 100'003}) {
    Vector values = make_values<double>(Kind::poisson, {rows}, 0, 0, hardware().team);
    values[rows] = values[(2 * rows) - 1] = 1;
    EXPECT_TRUE(refusal([&] {
                  solve(*bare(rows), Vector(rows, 1), values);
                }).starts_with("SINGULAR: row " + std::to_string(rows - 1)));
  }
}

TEST_F(TridiagonalHandle, KeepsANanToItsOwnSystem) {
  const Vector x = solve(*make({0, 1, 0, 1, 2, 2, 2, 2, 0, 0, 0, 0}, {2}), {2, NAN, 4, 6});
  EXPECT_TRUE(std::isnan(x[1]));
  EXPECT_EQ((Vector{x[0], x[2], x[3]}), (Vector{1, 2, 2}));
}

TEST_F(TridiagonalHandle, SolvesValuesOfAnySize) {
  for (const double size : {0x1p-1060, 0x1p-1000, 0x1p1021}) {
    const Vector values{0, size, 4 * size, 4 * size, size, 0};
    EXPECT_EQ(solve(*bare(2), {5 * size, 5 * size}, values), (Vector{1, 1}));
  }
}

TEST_F(TridiagonalHandle, PivotsOnlyOnceFreshValuesNeedIt) {
  const Index rows = 5000;
  const auto handle = bare(rows);
  const Vector b = make_vector<double>(rows, 1, hardware().team);
  Vector values = make_values<double>(Kind::dominant, {rows}, 1, NAN, hardware().team);
  for (const std::string method : {"dominant", "pivoting"}) {
    const Vector x = solve(*handle, b, values);
    EXPECT_EQ(handle->report({}).key.options, method);
    EXPECT_EQ(handle->report({}).status.id, result_.plan.id);
    EXPECT_EQ(solve(*handle, b), x);
    values[rows + 4096] = 1e-18;
  }
}

TEST_F(TridiagonalHandle, TunesAShapeForBothMethods) {
  const TridiagonalOptions options{.systems = 40, .interleaved = true};
  EXPECT_EQ(bare(8000, options)->tune({{}, Effort::quick}, {}).status.source, PlanSource::tuned);
  for (const Kind kind : {Kind::dominant, Kind::random}) {
    solve(*make(make_values<double>(kind, {200, 40, true}, 1, 0, hardware().team), options),
          Vector(8000, 1));
    EXPECT_EQ(result_.plan.source, PlanSource::cached);
  }
}

}  // namespace
}  // namespace sktune::tridiagonal
