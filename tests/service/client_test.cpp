// The C++ client against a daemon that stays up.
#include <bit>
#include <cmath>
#include <future>
#include <numeric>

#include "tests/service/fixture.h"

namespace sktune::testing {
namespace {

using namespace client;
using ::testing::ElementsAre;
using ::testing::IsNan;
using ::testing::StartsWith;

class Solving : public ServiceTest {
 protected:
  std::string upload_refusal(const MatrixView& matrix, const TriangularOptions& options = {}) {
    return refusal([&] { solved(client.triangular(matrix, options), Vector(3, 1)); });
  }
};
INSTANTIATE_TEST_SUITE_P(, Solving, every_transport, ::testing::PrintToStringParamName());

TEST_P(Solving, ReportsTheMatrixThePlanAndTheError) {
  const Triangular lower = client.triangular(small_lower().view());
  EXPECT_EQ(lower.summary().triangle, Triangle::lower);
  EXPECT_EQ(lower.summary().entries, 6);
  EXPECT_EQ(lower.summary().levels.count, 3);

  Vector x(3);
  const SolveResult result =
      lower.solve(Vector{2, 10, 31}, x, {.measure_error = true, .verify = true});
  EXPECT_THAT(x, ElementsAre(1, 2, 3));
  EXPECT_EQ(result.backward_error, 0);
  EXPECT_EQ(result.reference_difference, 0);
  EXPECT_EQ(result.used_shared_memory, GetParam().is_shared);
  EXPECT_FALSE(result.plan.id.empty());
  EXPECT_THAT(solved(lower, {9, 17, 24}, {.transposed = true}), ElementsAre(1, 2, 3));
}

TEST_P(Solving, SinglePrecisionTakesFloatsAlone) {
  const Triangular lower = client.triangular(small_lower().view(), {.precision = Precision::f32});
  std::vector<float> x(3);
  lower.solve(std::vector<float>{2, 10, 31}, x);
  EXPECT_THAT(x, ElementsAre(1, 2, 3));
  EXPECT_THAT(refusal([&] { solved(lower, {2, 10, 31}); }), StartsWith("BAD_TYPE"));
}

TEST_P(Solving, DiagonalIsNeverAssumed) {
  const Matrix<> strict{.size = 3, .outer = {0, 0, 1, 3}, .inner = {0, 0, 1}, .values = {2, 1, 3}};
  const TriangularOptions unit{.unit_diagonal = true};
  EXPECT_THAT(solved(client.triangular(strict.view(), unit), {1, 4, 10}), ElementsAre(1, 2, 3));
  EXPECT_THAT(solved(client.triangular(small_lower().view(), unit), {1, 4, 10}),
              ElementsAre(1, 2, 3));
  EXPECT_THAT(upload_refusal(strict.view()), StartsWith("MISSING_DIAGONAL: row 0"));

  Matrix<> zero = small_lower();
  zero.values[2] = 0;
  EXPECT_THAT(upload_refusal(zero.view()), StartsWith("ZERO_PIVOT: row 1"));
}

TEST_P(Solving, OtherTriangleIsRefusedUnlessDropped) {
  const Matrix<> full{.size = 3,
                      .outer = {0, 2, 4, 7},
                      .inner = {0, 2, 0, 1, 0, 1, 2},
                      .values = {2, 9, 2, 4, 1, 3, 8}};
  EXPECT_THAT(upload_refusal(full.view(), {.triangle = Triangle::lower}),
              StartsWith("NOT_TRIANGULAR: row 0, column 2"));
  const Triangular taken =
      client.triangular(full.view(), {.triangle = Triangle::lower, .take_triangle = true});
  EXPECT_THAT(solved(taken, {2, 10, 31}), ElementsAre(1, 2, 3));
}

TEST_P(Solving, EveryFormGivesTheSameMatrix) {
  const Matrix<std::int64_t> shuffled{
      Format::coo, 3, {2, 1, 2, 0, 2, 1, 2}, {2, 1, 0, 0, 1, 0, 2}, {5, 4, 1, 2, 3, 2, 3}};
  const Matrix<std::int32_t, float> columns{
      Format::csc, 3, {0, 3, 5, 6}, {2, 0, 1, 1, 2, 2}, {1, 2, 2, 4, 3, 8}};
  const std::string fingerprint = client.triangular(small_lower().view()).summary().fingerprint;
  for (const MatrixView& view : {shuffled.view(), columns.view()}) {
    const Triangular lower = client.triangular(view);
    EXPECT_EQ(lower.summary().fingerprint, fingerprint);
    EXPECT_THAT(solved(lower, {2, 10, 31}), ElementsAre(1, 2, 3));
  }

  Triangular lower = client.triangular(shuffled.view());
  lower.update_values(Vector{1, 4, 0, 2, 3, 2, 3});  // A zero, and a last pivot of 1 + 3.
  EXPECT_THAT(solved(lower, {2, 10, 18}), ElementsAre(1, 2, 3));
}

TEST_P(Solving, MalformedMatricesAreNamed) {
  const auto refusal_after = [&](auto damage) {
    Matrix<> matrix = small_lower();
    damage(matrix);
    return upload_refusal(matrix.view());
  };
  EXPECT_THAT(refusal_after([](Matrix<>& m) { m.outer[1] = 4; }), StartsWith("BAD_OFFSETS"));
  EXPECT_THAT(refusal_after([](Matrix<>& m) { m.inner[1] = 3; }), StartsWith("INDEX_OUT_OF_RANGE"));
  EXPECT_THAT(refusal_after([](Matrix<>& m) { m.values.pop_back(); }),
              StartsWith("LENGTH_MISMATCH"));
  EXPECT_THAT(refusal_after([](Matrix<>& m) { m.size = 200'000'000; }), StartsWith("BAD_SHAPE"));
  EXPECT_THAT(refusal_after([](Matrix<>& m) { m.size = 1LL << 40; }), StartsWith("TOO_LARGE"));
  EXPECT_THAT(refusal_after([](Matrix<>& m) { m.values[3] = NAN; }),
              StartsWith("NOT_FINITE: row 2, column 0"));
}

TEST_P(Solving, RefusedUpdatesChangeNothing) {
  const Matrix<> sparser{Format::coo, 3, {2, 0, 1}, {2, 0, 1}, {1, 1, 1}};
  Triangular lower = client.triangular(small_lower().view());
  lower.update_values(sparser.view());
  EXPECT_THAT(solved(lower, {4, 5, 6}), ElementsAre(4, 5, 6));

  Triangular diagonal = client.triangular(sparser.view());
  EXPECT_THAT(refusal([&] { diagonal.update_values(small_lower().view()); }),
              StartsWith("PATTERN_CHANGED: row 1, column 0"));
  EXPECT_THAT(refusal([&] { diagonal.update_values(Vector{0, 2, 2}); }),
              StartsWith("ZERO_PIVOT: row 2"));
  EXPECT_THAT(refusal([&] { diagonal.update_values(Vector{2, 2}); }),
              StartsWith("LENGTH_MISMATCH"));
  EXPECT_THAT(solved(diagonal, {4, 5, 6}), ElementsAre(4, 5, 6));
}

TEST_P(Solving, ColumnCountMayChange) {
  constexpr int rows = 5000;
  const Triangular sums = client.triangular(running_sum(rows).view());
  for (const int columns : {1, 33, 0, 1}) {
    Vector b;
    for (int column = 1; column <= columns; ++column) b.insert(b.end(), rows, column);
    const Vector x = solved(sums, b);
    for (int column = 0; column < columns; ++column) {
      EXPECT_TRUE(counts_by(std::span(x).subspan(column * std::size_t{rows}, rows), column + 1));
    }
  }
  EXPECT_THAT(refusal([&] { solved(sums, Vector(rows + 1)); }), StartsWith("LENGTH_MISMATCH"));

  const Triangular one = client.triangular(running_sum(1).view());
  EXPECT_THAT(refusal([&] { solved(one, Vector(4097)); }), StartsWith("TOO_LARGE"));
  EXPECT_THAT(solved(one, {7}), ElementsAre(7));
}

TEST_P(Solving, NanSpreadsOnlyToDependentRows) {
  const Triangular lower = client.triangular(small_lower().view());
  EXPECT_THAT(solved(lower, {2, std::bit_cast<double>(~0ULL), 31}),
              ElementsAre(1, IsNan(), IsNan()));
  EXPECT_THAT(refusal([&] { solved(client.triangular(running_sum(2).view()), {1e308, 1e308}); }),
              StartsWith("OVERFLOW: row 1"));
}

TEST_P(Solving, ExtremeShapes) {
  const Matrix<> empty{.size = 0, .outer = {0}, .inner = {}, .values = {}};
  EXPECT_THAT(solved(client.triangular(empty.view()), {}), ElementsAre());

  constexpr int rows = 1'000'000;
  Vector b(rows, 1);
  const Triangular chain = client.triangular(running_sum(rows).view());
  EXPECT_EQ(chain.summary().levels.count, rows);
  EXPECT_TRUE(counts_by(solved(chain, b), 1));

  Matrix<> matrix{Format::coo, rows, std::vector<int>(rows), {}, Vector(rows, 1)};
  std::iota(matrix.outer.begin(), matrix.outer.end(), 0);
  matrix.inner = matrix.outer;
  EXPECT_TRUE(solved(client.triangular(matrix.view()), b) == b);

  for (int column = 0; column < rows - 1; ++column) matrix.inner.push_back(column);
  matrix.outer.resize(matrix.inner.size(), rows - 1);
  matrix.values.resize(matrix.inner.size(), -1);
  EXPECT_EQ(solved(client.triangular(matrix.view()), b).back(), rows);
}

TEST_P(Solving, InPlaceAndInSharedArrays) {
  constexpr std::size_t rows = 20'000;
  const Triangular sums = client.triangular(running_sum(rows).view());
  Vector ordinary(rows, 1);
  sums.solve(ordinary, ordinary);
  EXPECT_TRUE(counts_by(ordinary, 1));

  const SharedArray<double> shared(2 * rows + 1);
  const std::span b(shared.data() + 1, rows);
  const std::span x(shared.data() + 1 + rows, rows);
  std::ranges::fill(b, 2);
  sums.solve(b, x);
  EXPECT_TRUE(counts_by(x, 2));
  sums.solve(b, b);
  EXPECT_TRUE(counts_by(b, 2));
}

TEST_P(Solving, ServerMapsOnlyLivingArrays) {
  const Triangular one = client.triangular(running_sum(1).view());
  std::vector<SharedArray<double>> arrays;
  for (int count = 0; count < 100; ++count) {  // More than a connection may attach.
    const SharedArray<double>& array = arrays.emplace_back(2);
    array[0] = count;
    one.solve(std::span(array.data(), 1), std::span(array.data() + 1, 1));
    ASSERT_EQ(array[1], count);
  }
  EXPECT_EQ(daemon.shared_regions(), GetParam().is_shared ? 64 : 0);
  arrays.clear();
  solved(one, {1});
  EXPECT_EQ(daemon.shared_regions(), GetParam().is_shared ? 2 : 0);
}

TEST_P(Solving, ManyHandlesLeaveDescriptorsToSpare) {
  std::vector<Triangular> handles;
  int shared = 0;
  for (int count = 0; count < 130; ++count) {
    Vector x(1);
    handles.push_back(client.triangular(running_sum(1).view()));
    shared += handles.back().solve(Vector{7}, x).used_shared_memory;
    ASSERT_THAT(x, ElementsAre(7));
  }
  EXPECT_EQ(shared, GetParam().is_shared ? 128 : 0);
}

TEST_P(Solving, AsynchronousSolvesKeepTheirOwnAnswers) {
  constexpr int rows = 30'000;
  const Triangular sums = client.triangular(running_sum(rows).view());
  std::vector<Vector> vectors;
  for (int step = 0; step < 40; ++step) vectors.emplace_back(rows, step);
  std::vector<std::future<SolveResult>> results;
  for (Vector& vector : vectors) results.push_back(sums.solve_async(vector, vector));
  for (int step = 0; step < 40; ++step) {
    results[step].get();
    EXPECT_TRUE(counts_by(vectors[step], step));
  }
}

TEST(Plans, TravelThroughAFile) {
  const Daemon first;
  Client source({.address = first.unix_address()});
  std::vector<double> fractions;
  const PlanReport tuned =
      source.triangular(running_sum(500).view())
          .tune({.effort = Effort::quick,
                 .progress = [&](const std::string&, double done) { fractions.push_back(done); }});
  EXPECT_FALSE(fractions.empty());
  EXPECT_TRUE(std::ranges::is_sorted(fractions));
  const auto records = source.list_plans("", Profiles::include);
  EXPECT_THAT(records, ElementsAre(tuned.record.value()));

  const Daemon second;
  Client destination({.address = second.unix_address()});
  destination.import_plans(plans_from_json(plans_to_json(records)));
  EXPECT_EQ(destination.list_plans("", Profiles::include), records);
  EXPECT_EQ(destination.hardware().machine, tuned.key.machine);
  EXPECT_EQ(destination.triangular(running_sum(500).view()).plan_source(), PlanSource::cached);

  EXPECT_THAT(refusal([&] { destination.forget_plans("%"); }), StartsWith("BAD_FINGERPRINT"));
  EXPECT_EQ(destination.forget_plans(tuned.key.fingerprint.substr(0, 8)), 1);
  EXPECT_THAT(destination.list_plans(), ElementsAre());
  for (const char* json : {"", "{}", "[1", R"({"format_version": 2, "new": 1})"}) {
    EXPECT_THAT(refusal([&] { plans_from_json(json); }), StartsWith("BAD_PLAN_FILE"));
  }
}

}  // namespace
}  // namespace sktune::testing
