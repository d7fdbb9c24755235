#include "matrix/canonical.h"

#include <gmock/gmock.h>

#include "matrix/fingerprint.h"
#include "tests/matrix/dense.h"
#include "tests/support/refusal.h"

namespace sktune {
namespace {

using testing::Dense;
using testing::dense;
using ::testing::ElementsAre;
using testing::refusal;
using ::testing::StartsWith;

using Narrow = Buffer<std::int32_t>;
using Wide = Buffer<std::int64_t>;
using Reals = Buffer<double>;

const Dense example{{1, 0, 2}, {0, 3, 0}, {4, 5, 6}};

MatrixInput clean() {
  return {Format::csr, 3, 3, Narrow{0, 2, 3, 6}, Narrow{0, 2, 1, 0, 1, 2}, Reals{1, 2, 3, 4, 5, 6}};
}

/// Backwards, with the last row's 5 given as 2 + 3.
MatrixInput scrambled() {
  return {Format::coo,
          3,
          3,
          Wide{2, 2, 2, 1, 0, 0, 2},
          Wide{2, 1, 0, 1, 2, 0, 1},
          Reals{6, 2, 4, 3, 2, 1, 3}};
}

std::string fingerprint_of(MatrixInput input, Part part = Part::whole) {
  return fingerprint(canonicalize(input, part).pattern);
}

std::string refusal_of(MatrixInput input) {
  return refusal([&] { canonicalize(input); });
}

TEST(Canonical, EveryFormGivesTheSameMatrixAndFingerprint) {
  const std::vector<MatrixInput> forms{clean(),
                                       scrambled(),
                                       {Format::csr, 3, 3, Wide{0, 2, 4, 7},
                                        Narrow{2, 0, 1, 1, 1, 2, 0}, Reals{2, 1, 1, 2, 5, 6, 4}},
                                       {Format::csc, 3, 3, Narrow{0, 2, 4, 6},
                                        Wide{2, 0, 1, 2, 0, 2}, Buffer<float>{4, 1, 3, 5, 2, 6}}};
  for (const MatrixInput& form : forms) {
    EXPECT_EQ(dense(form), example);
    EXPECT_EQ(fingerprint_of(form), fingerprint_of(clean()));
  }
}

TEST(Canonical, CoordinatesInRowOrderMaySkipRowsAndRepeat) {
  const Dense expected{{0, 0}, {1, 2}, {0, 0}, {0, 3}, {0, 0}};
  EXPECT_EQ(dense({Format::coo, 5, 2, Narrow{1, 1, 3}, Narrow{0, 1, 1}, Reals{1, 2, 3}}), expected);
  EXPECT_EQ(dense({Format::coo, 5, 2, Wide{1, 1, 3, 3}, Wide{1, 0, 1, 1}, Reals{2, 1, 1, 2}}),
            expected);
}

TEST(Canonical, LooksAtEveryPieceOfALargeMatrix) {
  constexpr int rows = 500'000;
  const auto two_columns = [](int row, std::int64_t first, std::int64_t second) {
    Wide offsets(rows + 1, 0);
    Wide columns(std::size_t{2} * rows, 0);
    for (std::size_t each = 0; each < rows; ++each) {
      offsets[each + 1] = offsets[each] + 2;
      columns[(2 * each) + 1] = 1;
    }
    columns[offsets[row]] = first;
    columns[offsets[row] + 1] = second;
    return MatrixInput{Format::csr, rows, 2, std::move(offsets), std::move(columns), {}};
  };
  const std::string sorted = fingerprint_of(two_columns(0, 0, 1));
  for (const int row : {0, (rows / 2) - 1, rows / 2, rows - 1}) {
    EXPECT_EQ(fingerprint_of(two_columns(row, 1, 0)), sorted);
    EXPECT_THAT(refusal_of(two_columns(row, 0, (1LL << 32) + 1)), StartsWith("INDEX_OUT_OF_RANGE"));
  }
}

TEST(Canonical, TakesEitherTriangle) {
  for (const MatrixInput& form : {clean(), scrambled()}) {
    EXPECT_EQ(dense(form, Part::lower), (Dense{{1, 0, 0}, {0, 3, 0}, {4, 5, 6}}));
    EXPECT_EQ(dense(form, Part::upper), (Dense{{1, 0, 2}, {0, 3, 0}, {0, 0, 6}}));
  }
}

TEST(Canonical, SumsDuplicatesBeforeRounding) {
  MatrixInput input{Format::coo, 1, 1, Narrow{0, 0}, Narrow{0, 0}, Reals{1e9 + 1, -1e9}};
  const ValueArray values = arrange(*input.values, canonicalize(input).order, Precision::f32);
  EXPECT_THAT(std::get<Buffer<float>>(values), ElementsAre(1));
}

TEST(Canonical, NewValuesFollowTheFirstOrder) {
  MatrixInput input = scrambled();
  const auto [pattern, order] = canonicalize(input);
  EXPECT_EQ(dense(pattern, arrange(Reals{1, 2, 3, 4, 5, 6, 7}, order, Precision::f64)),
            (Dense{{6, 0, 5}, {0, 4, 0}, {3, 9, 1}}));
  EXPECT_THAT(refusal([&] { arrange(Reals{1, 2}, order, Precision::f64); }),
              StartsWith("LENGTH_MISMATCH"));
}

TEST(Canonical, ANewMatrixMayLoseEntriesButNotGainThem) {
  MatrixInput first = clean();
  const Pattern pattern = canonicalize(first).pattern;

  MatrixInput fewer{Format::coo, 3, 3, Narrow{2, 0}, Narrow{1, 2}, Reals{7, 8}};
  const ValueOrder order = order_within(canonicalize(fewer), pattern);
  EXPECT_EQ(dense(pattern, arrange(*fewer.values, order, Precision::f64)),
            (Dense{{0, 0, 8}, {0, 0, 0}, {0, 7, 0}}));

  MatrixInput more{Format::coo, 3, 3, Narrow{1}, Narrow{2}, Reals{7}};
  EXPECT_THAT(refusal([&] { order_within(canonicalize(more), pattern); }),
              StartsWith("PATTERN_CHANGED: row 1, column 2"));
}

TEST(Canonical, RefusesArraysThatDescribeNoMatrix) {
  EXPECT_THAT(refusal_of({Format::csr, 2, 2, Narrow{0, 2, 1}, Narrow{0}, {}}),
              StartsWith("BAD_OFFSETS: the offsets decrease"));
  EXPECT_THAT(refusal_of({Format::csr, 2, 2, Narrow{1, 2, 3}, Narrow{0, 1}, {}}),
              StartsWith("BAD_OFFSETS: the offsets run from 1 to 3"));
  EXPECT_THAT(refusal_of({Format::csc, 2, 2, Narrow{0, 1}, Narrow{0}, {}}),
              StartsWith("LENGTH_MISMATCH"));
  EXPECT_THAT(refusal_of({Format::coo, 2, 2, Narrow{0}, Narrow{0, 1}, {}}),
              StartsWith("LENGTH_MISMATCH"));
  EXPECT_THAT(refusal_of({Format::coo, 2, 2, Narrow{0}, Narrow{0}, Reals{1, 2}}),
              StartsWith("LENGTH_MISMATCH"));
  for (const std::int64_t index : {std::int64_t{-1}, std::int64_t{2}, std::int64_t{1} << 32}) {
    EXPECT_THAT(refusal_of({Format::coo, 2, 2, Narrow{0}, Wide{index}, {}}),
                StartsWith("INDEX_OUT_OF_RANGE: column index " + std::to_string(index)));
  }
  EXPECT_THAT(refusal_of({Format::coo, -1, 2, {}, {}, {}}), StartsWith("BAD_SHAPE"));
  EXPECT_THAT(refusal_of({Format::coo, max_rows, max_rows, {}, {}, {}}), StartsWith("BAD_SHAPE"));
  EXPECT_THAT(refusal_of({Format::coo, max_rows + 1, 1, {}, {}, {}}), StartsWith("TOO_LARGE"));
}

TEST(Pattern, TransposeNamesEachEntrysSource) {
  MatrixInput input{Format::csr, 2, 3, Narrow{0, 2, 3}, Narrow{0, 2, 0}, {}};
  const auto [pattern, sources] = transpose(canonicalize(input).pattern);
  EXPECT_EQ(pattern, (Pattern{3, 2, {0, 2, 2, 3}, {0, 1, 0}}));
  EXPECT_THAT(sources, ElementsAre(0, 2, 1));
}

// Stored plans depend on this. The digest is that of Python's hashlib for the documented bytes.
TEST(Fingerprint, IsTheDocumentedDigest) {
  EXPECT_EQ(fingerprint_of(clean()),
            "d5e269a82b45359271a16c2f8ae18969de58f7a84f72b4962fd4cb8edba4eba6");
}

TEST(Fingerprint, DependsOnTheStructureAlone) {
  MatrixInput zeros = clean();
  zeros.values = Reals(6, 0);
  EXPECT_EQ(fingerprint_of(zeros), fingerprint_of(clean()));

  MatrixInput wider = clean();
  wider.columns = 4;
  EXPECT_NE(fingerprint_of(wider), fingerprint_of(clean()));

  EXPECT_EQ(fingerprint_of(clean(), Part::lower),
            fingerprint_of({Format::csr, 3, 3, Narrow{0, 1, 2, 5}, Narrow{0, 1, 0, 1, 2}, {}}));
}

}  // namespace
}  // namespace sktune
