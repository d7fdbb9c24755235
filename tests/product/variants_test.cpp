// The reference on a product worked by hand, and seeded properties that hold every variant to it.
// With $SKTUNE_TEST_CASES above 1 there are more cases, and every shape of kernel is compiled.
#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <numeric>

#include "kernels/product/multiplier.h"
#include "kernels/product/product_operation.h"
#include "kernels/product/slices.h"
#include "tests/support/random_triangle.h"
#include "tests/support/refusal.h"
#include "tests/support/test_scale.h"
#include "tests/support/until_tests_end.h"

namespace sktune::product {
namespace {

using sktune::testing::between;
using sktune::testing::Random;
using sktune::testing::refusal;
using sktune::testing::sized;
using sktune::testing::thoroughness;
using ::testing::ElementsAre;
using ::testing::StartsWith;

Hardware& hardware() {
  static auto& shared =
      sktune::testing::until_tests_end<Hardware>(sktune::testing::test_device(), 3);
  return shared;
}

template <class Columns>
Pattern pattern_of(Index rows, Index columns, const Columns& columns_of) {
  Pattern pattern{rows, columns, {0}, {}};
  for (Index row = 0; row < rows; ++row) {
    for (const Index column : columns_of(row)) {
      if (column >= 0 && column < columns) pattern.column_indices.push_back(column);
    }
    pattern.row_offsets.push_back(static_cast<Index>(pattern.column_indices.size()));
  }
  return pattern;
}

enum class Kind : std::uint8_t { stencil, scattered, wide, hubs, tiny, count };

Pattern random_pattern(Random& random, Kind kind) {
  const Index rows = between(random, 1, kind == Kind::tiny ? 3 : sized(1500, 300));
  const Index columns = kind == Kind::stencil ? rows + between(random, 0, 9)
                        : kind == Kind::tiny
                            ? between(random, 1, 3)
                            : between(random, 1, 9) * (kind == Kind::wide ? 30'000 : 2000);
  const Index width = between(random, 2, 70);
  return pattern_of(rows, columns, [&](Index row) {
    std::set<Index> taken;
    if (kind == Kind::stencil) {
      taken = {row - width, row, row + width};
      if (row % width != 0) taken.insert({row - 1, row + 1});
      return taken;
    }
    const bool is_hub = kind == Kind::hubs && between(random, 0, sized(150, 60)) == 0;
    for (int left = between(random, row == 0 ? 1 : 0, is_hub ? 15'000 : 12); left > 0; --left) {
      taken.insert(between(random, 0, columns - 1));
    }
    return taken;
  });
}

template <class Real>
struct Case {
  Case(int seed, const Variant& variant)
      : random(seed),
        context{std::make_shared<Pattern>(random_pattern(
                    random, static_cast<Kind>(seed % static_cast<int>(Kind::count)))),
                sizeof(Real) == 4 ? Precision::f32 : Precision::f64, &hardware()},
        values(std::make_shared<ValueArray>(
            sktune::testing::random_vector<Real>(random, pattern().entries()))),
        choice{std::string(variant.name), {}} {
    for (const Parameter& parameter : variant.space(context, 1).parameters) {
      choice.settings[parameter.name] = parameter.values[random() % parameter.values.size()];
    }
    if (choice.side() == Side::gpu && thoroughness() == 1) {
      choice.settings["width"] = sizeof(Real) == 4 ? 4 : 1;
      choice.settings["depth"] = sizeof(Real) == 4 ? 2 : 8;
    }
  }

  [[nodiscard]] const Pattern& pattern() const { return *context.pattern; }

  /// Empty where the variant declines, which only the padded ones may.
  [[nodiscard]] std::optional<Multiplier> multiplier() const {
    try {
      return Multiplier(std::make_shared<MultiplierSchedule>(context, Plan{{{0, 1}, choice}}),
                        values);
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), ::testing::HasSubstr("would pad"));
      return std::nullopt;
    }
  }

  Random random;
  Context context;
  std::shared_ptr<ValueArray> values;
  Choice choice;
};

template <class Real>
class EveryVariant : public ::testing::Test {
 protected:
  template <class Check>
  void for_each_case(int cases, const Check& check) {
    for (const Variant* variant : variants_for({nullptr, Precision::f32, &hardware()})) {
      int accepted = 0;
      for (int seed = 0; seed < cases * thoroughness(); ++seed) {
        Case<Real> example(seed, *variant);
        SCOPED_TRACE(to_text({{{0, 1}, example.choice}}) + ", seed " + std::to_string(seed));
        const auto multiplier = example.multiplier();
        if (multiplier) check(example, *multiplier);
        accepted += multiplier ? 1 : 0;
      }
      EXPECT_GT(accepted, cases / 2) << variant->name;
    }
  }
};
using Reals = ::testing::Types<double, float>;
TYPED_TEST_SUITE(EveryVariant, Reals);

TYPED_TEST(EveryVariant, MatchesTheReferenceAndRepeatsItsBits) {
  using Real = TypeParam;
  this->for_each_case(sized(15, 5), [](Case<Real>& example, const Multiplier& multiplier) {
    const Pattern& pattern = example.pattern();
    const Index count = between(example.random, 1, 5);
    const auto x = sktune::testing::random_vector<Real>(example.random, count * pattern.columns);
    const auto initial = sktune::testing::random_vector<Real>(example.random, count * pattern.rows);
    Buffer<Real> y(initial.size(), std::numeric_limits<Real>::quiet_NaN());
    const bool is_plain = between(example.random, 0, 1) == 0;
    Product product{count,
                    std::as_bytes(std::span(x)),
                    std::as_writable_bytes(std::span(y)),
                    is_plain ? 1 : -1.7,
                    is_plain ? 0 : 0.3,
                    std::as_bytes(std::span(initial))};
    ASSERT_TRUE(multiplier.multiply(product, nullptr));
    EXPECT_LE(backward_error(pattern, *example.values, product, hardware().team),
              backward_error_bound(pattern, example.context.precision));

    Buffer<Real> alone(pattern.rows);
    product.count = 1;
    product.x = product.x.last(sizeof(Real) * pattern.columns);
    product.initial = product.initial.last(sizeof(Real) * pattern.rows);
    product.y = std::as_writable_bytes(std::span(alone));
    Phases phases;
    ASSERT_TRUE(multiplier.multiply(product, &phases));
    EXPECT_TRUE(std::ranges::equal(alone, std::span(y).last(pattern.rows)));
    EXPECT_EQ(phases.upload_seconds > 0, example.choice.side() == Side::gpu);
  });
}

// The plan runs alone here, or the reference would cover for padding that lets a NaN in.
TYPED_TEST(EveryVariant, KeepsNaNToTheRowsThatUseIt) {
  using Real = TypeParam;
  this->for_each_case(5, [](Case<Real>& example, const Multiplier& multiplier) {
    const Pattern& pattern = example.pattern();
    Buffer<Real> x(pattern.columns, 1);
    for (Index column = 0; column < pattern.columns; column += 37) x[column] = NAN;
    Buffer<Real> y(pattern.rows, 0);
    Operands operands;
    operands.b = std::as_bytes(std::span(x));
    operands.x = std::as_writable_bytes(std::span(y));
    static_cast<void>(multiplier.attempt(operands, Location::host));
    for (Index row = 0; row < pattern.rows; ++row) {
      const auto is_spoilt = [](Index column) { return column % 37 == 0; };
      ASSERT_EQ(std::isnan(y[row]), std::ranges::any_of(pattern.row(row), is_spoilt)) << row;
    }
  });
}

TYPED_TEST(EveryVariant, NamesTheRowThatOverflows) {
  using Real = TypeParam;
  this->for_each_case(2, [](Case<Real>& example, const Multiplier& multiplier) {
    const Pattern& pattern = example.pattern();
    Buffer<Real> x(pattern.columns, 0);
    x[pattern.column_indices.front()] = std::numeric_limits<Real>::max();
    Buffer<Real> y(pattern.rows);
    const Product product{1, std::as_bytes(std::span(x)), std::as_writable_bytes(std::span(y)),
                          1e9};
    EXPECT_THAT(refusal([&] { multiplier.multiply(product, nullptr); }),
                StartsWith("OVERFLOW: row 0:"));
  });
}

TEST(ProductReference, MultipliesByHand) {
  const Pattern pattern{3, 2, {0, 2, 2, 3}, {0, 1, 1}};  // [1 2; 0 0; 0 3]
  const ValueArray values = Buffer<double>{1, 2, 3};
  const std::vector<double> x{1, 10};
  const std::vector<double> initial{1, 2, 3};
  std::vector<double> y(3);
  const Product product{
      1,  std::as_bytes(std::span(x)),      std::as_writable_bytes(std::span(y)), 2,
      -1, std::as_bytes(std::span(initial))};
  multiply_by_reference(pattern, values, product);
  EXPECT_THAT(y, ElementsAre(41, -2, 57));
  EXPECT_EQ(backward_error(pattern, values, product, hardware().team), 0);
  y[2] += 6.3;
  EXPECT_NEAR(backward_error(pattern, values, product, hardware().team), 0.1, 1e-12);
}

TEST(Slices, TakeTheNarrowestFormThatFits) {
  const auto form_of = [](Index spread) {
    const auto columns = [&](Index row) {
      return std::array{40 + (row * spread), 41 + (row * spread)};
    };
    const Context context{std::make_shared<Pattern>(pattern_of(32, 1 << 20, columns)),
                          Precision::f64, &hardware()};
    return static_cast<Form>(make_slices(context, 1).slices.at(0).form);
  };
  EXPECT_EQ(form_of(1), Form::diagonal);
  EXPECT_EQ(form_of(2114), Form::narrow);  // 31 x 2,114 = 65,534
  EXPECT_EQ(form_of(2115), Form::wide);
}

TEST(ProductOperation, DeclinesPaddingThatBlowsUp) {
  const auto arrow = std::make_shared<Pattern>(pattern_of(1000, 1000, [](Index row) {
    std::vector<Index> columns(row == 0 ? 1000 : 1);
    std::iota(columns.begin(), columns.end(), row);
    return columns;
  }));
  const auto make = [&](Storage storage) {
    return ProductOperation({arrow, Precision::f64, &hardware(), storage});
  };
  EXPECT_THAT(refusal([&] { make(Storage::ellpack_r); }), StartsWith("UNSUITABLE_FORMAT"));
  EXPECT_EQ(make(Storage::automatic).likeliest(Side::gpu, 1).value().variant, "gpu.balanced");
  EXPECT_EQ(make(Storage::sell).estimate(1).at(0).choice.variant, "cpu.sell");
}

}  // namespace
}  // namespace sktune::product
