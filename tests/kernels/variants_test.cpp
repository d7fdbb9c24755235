// Seeded properties that hold every variant, and random mixed plans, to the serial reference.
// $SKTUNE_TEST_CASES multiplies the number of cases, and their size grows with it.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>

#include "kernels/triangular/reference.h"
#include "kernels/triangular/solver.h"
#include "sktune/error.h"
#include "tests/support/long_job.h"
#include "tests/support/random_triangle.h"
#include "tests/support/test_scale.h"
#include "tests/support/until_tests_end.h"

namespace sktune::triangular {
namespace {

using sktune::testing::between;
using sktune::testing::Random;
using sktune::testing::Shape;
using sktune::testing::sized;
using sktune::testing::thoroughness;

Hardware& hardware() {
  static auto& shared =
      sktune::testing::until_tests_end<Hardware>(sktune::testing::test_device(), 4);
  return shared;
}

template <class Real>
struct Case {
  explicit Case(int seed) : random(seed) {
    const auto shape = static_cast<Shape>(seed % static_cast<int>(Shape::count));
    const int largest =
        seed % 3 == 0 ? 40 : sized(1500, 150) * std::min(thoroughness(), 1 + (seed % 5));
    const bool unit_diagonal = between(random, 0, 3) == 0;
    const bool backward = between(random, 0, 1) == 0;
    Pattern pattern =
        sktune::testing::random_lower(random, shape, between(random, 1, largest), !unit_diagonal);
    if (backward) pattern = transpose(pattern).pattern;
    values = sktune::testing::dominant_values<Real>(random, pattern);
    context = {std::make_shared<Sweep>(std::make_shared<Pattern>(pattern), backward, unit_diagonal),
               sizeof(Real) == 4 ? Precision::f32 : Precision::f64, &hardware()};
  }

  [[nodiscard]] const Sweep& sweep() const { return *context.sweep; }

  Choice random_choice(const Variant& variant) {
    Choice choice{std::string(variant.name), {}};
    for (const Parameter& parameter : variant.space(context, 1).parameters) {
      choice.settings[parameter.name] = parameter.values[random() % parameter.values.size()];
    }
    return choice;
  }

  Plan random_plan() {
    const Index levels = sweep().all_levels().end;
    std::set<Index> ends{levels};
    for (int cuts = between(random, 1, 5); cuts > 0; --cuts)
      ends.insert(between(random, 1, levels));
    const auto variants = variants_for(context);
    Plan plan;
    for (const Index end : ends) {
      const LevelRange range{plan.empty() ? 0 : plan.back().levels.end, end};
      plan.push_back({range, random_choice(*variants[random() % variants.size()])});
    }
    return plan;
  }

  /// Empty where a variant declines the pattern, which only a launch for each level may.
  std::optional<Solver> solver(const Plan& plan) {
    try {
      return Solver(std::make_shared<SolverSchedule>(context, plan),
                    std::make_shared<ValueArray>(values));
    } catch (const Error& error) {
      EXPECT_NE(error.cause().find("too many levels"), std::string::npos) << error.what();
      return std::nullopt;
    }
  }

  /// The plan alone, so that the reference can't cover for it.
  Buffer<Real> attempt(const Solver& solver, const Buffer<Real>& b, Location location) {
    Buffer<Real> x(b.size(), NAN);
    Operands operands;
    operands.columns = b.size() / sweep().rows();
    if (location == Location::host) {
      operands.b = std::as_bytes(std::span(b));
      operands.x = std::as_writable_bytes(std::span(x));
    } else {
      operands.device_b = hardware().gpu->upload(std::as_bytes(std::span(b)));
      operands.device_x = hardware().gpu->upload(std::as_bytes(std::span(x)));
    }
    EXPECT_TRUE(solver.attempt(operands, location));
    if (location == Location::device) {
      hardware().gpu->take_queue().read(operands.device_x, 0, std::as_writable_bytes(std::span(x)));
    }
    return x;
  }

  void expect_solves(const Buffer<Real>& b, const Buffer<Real>& x) {
    EXPECT_LE(backward_error(sweep(), values, std::as_bytes(std::span(b)),
                             std::as_bytes(std::span(x)), hardware().team),
              backward_error_bound(sweep(), context.precision));
  }

  /// Few, many and few columns again; the same bits wherever the vectors live, and for a column
  /// whatever its company.
  void expect_right(const Plan& plan) {
    SCOPED_TRACE(to_text(plan));
    const auto ready = solver(plan);
    if (!ready) return;
    for (const int columns : {1, sweep().rows() < sized(200, 20) ? 67 : between(random, 2, 9), 1}) {
      const auto b = sktune::testing::random_vector<Real>(random, columns * sweep().rows());
      const auto x = attempt(*ready, b, Location::host);
      expect_solves(b, x);
      const Buffer<Real> last(b.end() - sweep().rows(), b.end());
      EXPECT_TRUE(attempt(*ready, b, Location::device) == x);
      EXPECT_TRUE(std::ranges::equal(attempt(*ready, last, Location::host),
                                     std::span(x).last(sweep().rows())));
    }
  }

  /// As the engine runs it.
  Buffer<Real> serve(const Solver& solver, const Buffer<Real>& b) {
    Buffer<Real> x(b.size());
    solver.run(std::as_bytes(std::span(b)), std::as_writable_bytes(std::span(x)));
    return x;
  }

  Random random;
  Buffer<Real> values;
  Context context;
};

template <class Real>
class Variants : public ::testing::Test {
 protected:
  template <class Property>
  void for_cases(int count, const Property& property) {
    for (int seed = 0; seed < count * thoroughness() && !HasFailure(); ++seed) {
      SCOPED_TRACE("seed " + std::to_string(seed));
      Case<Real> drawn(seed);
      property(drawn);
    }
  }

  /// Each variant alone, and a mixed plan.
  template <class Property>
  void for_plans(int count, const Property& property) {
    for_cases(count, [&](Case<Real>& drawn) {
      std::vector<Plan> plans{drawn.random_plan()};
      for (const Variant* variant : variants_for(drawn.context)) {
        plans.push_back({{drawn.sweep().all_levels(), drawn.random_choice(*variant)}});
      }
      for (const Plan& plan : plans) {
        SCOPED_TRACE(to_text(plan));
        property(drawn, plan);
      }
    });
  }
};
using Reals = ::testing::Types<double, float>;
TYPED_TEST_SUITE(Variants, Reals);

TYPED_TEST(Variants, EachMatchesTheReference) {
  this->for_plans(sized(28, 7), [](auto& drawn, const Plan& plan) { drawn.expect_right(plan); });
}

TYPED_TEST(Variants, MixedPlansMatchTheReference) {
  this->for_cases(sized(42, 7), [](auto& drawn) { drawn.expect_right(drawn.random_plan()); });
}

TYPED_TEST(Variants, GiveTheSameBitsWhileALongJobHasTheTeam) {
  this->for_plans(14, [](auto& drawn, const Plan& plan) {
    const auto solver = plan.front().choice.side() == Side::cpu ? drawn.solver(plan) : std::nullopt;
    if (!solver) return;
    const auto b =
        sktune::testing::random_vector<TypeParam>(drawn.random, 3 * drawn.sweep().rows());
    const auto x = drawn.attempt(*solver, b, Location::host);
    const sktune::testing::LongJob long_job(hardware().team);
    EXPECT_TRUE(drawn.attempt(*solver, b, Location::host) == x);
  });
}

TYPED_TEST(Variants, StayWithinTheBoundOnBadlyScaledRowsAndColumns) {
  this->for_plans(7, [](auto& drawn, const Plan& plan) {
    const Pattern& pattern = drawn.sweep().pattern();
    if (drawn.sweep().unit_diagonal()) return;
    const auto benign = drawn.values;
    const int range = std::numeric_limits<TypeParam>::max_exponent / 5;
    std::vector<int> exponents(2 * pattern.rows);
    for (int& exponent : exponents) exponent = between(drawn.random, -range, range);
    auto b = sktune::testing::random_vector<TypeParam>(drawn.random, pattern.rows);
    for (Index row = 0; row < pattern.rows; ++row) b[row] = std::ldexp(b[row], exponents[row]);
    for (Index entry = 0; entry < pattern.entries(); ++entry) {
      const int exponent = exponents[pattern.row_of(entry)] +
                           exponents[pattern.rows + pattern.column_indices[entry]];
      drawn.values[entry] = std::ldexp(benign[entry], exponent);
    }
    if (const auto solver = drawn.solver(plan)) {
      drawn.expect_solves(b, drawn.attempt(*solver, b, Location::host));
    }
    drawn.values = benign;
  });
}

// With diagonals no larger than the rest of their rows, x spans many orders of magnitude.
TYPED_TEST(Variants, StayWithinTheBoundOnIllConditionedTriangles) {
  int finite_cases = 0;
  this->for_plans(14, [&](auto& drawn, const Plan& plan) {
    const Sweep& sweep = drawn.sweep();
    drawn.values = sktune::testing::random_vector<TypeParam>(drawn.random, drawn.values.size());
    const auto b = sktune::testing::random_vector<TypeParam>(drawn.random, sweep.rows());
    auto x = b;
    substitute(sweep, sweep.all_levels(), drawn.values, std::as_bytes(std::span(b)),
               std::as_writable_bytes(std::span(x)));
    const auto is_safe = [](TypeParam value) { return std::isfinite(value * 0x1p20F); };
    const auto solver = drawn.solver(plan);
    if (!solver || !std::ranges::all_of(x, is_safe)) return;
    drawn.expect_solves(b, drawn.attempt(*solver, b, Location::host));
    ++finite_cases;
  });
  EXPECT_GE(finite_cases, 35);
}

TYPED_TEST(Variants, GiveWayWhenADiagonalHasNoAccurateReciprocal) {
  this->for_plans(7, [](auto& drawn, const Plan& plan) {
    const Index first = drawn.sweep().row_at(0);
    if (drawn.sweep().unit_diagonal()) return;
    auto b = sktune::testing::random_vector<TypeParam>(drawn.random, drawn.sweep().rows());
    b[first] = drawn.values[drawn.sweep().pivot(first)] =
        std::numeric_limits<TypeParam>::min() / 64;
    if (const auto solver = drawn.solver(plan)) {
      const auto x = drawn.serve(*solver, b);
      EXPECT_EQ(x[first], 1);
      drawn.expect_solves(b, x);
    }
  });
}

TYPED_TEST(Variants, SpreadANanOfAllOnesOnlyToTheRowsThatDependOnIt) {
  this->for_plans(7, [](auto& drawn, const Plan& plan) {
    const auto solver = drawn.solver(plan);
    if (!solver) return;
    const Sweep& sweep = drawn.sweep();
    auto b = sktune::testing::random_vector<TypeParam>(drawn.random, sweep.rows());
    const auto clean = b;
    std::ranges::fill(std::as_writable_bytes(std::span(b).subspan(drawn.random() % b.size(), 1)),
                      std::byte{0xff});
    auto expected = b;
    solve_by_reference(sweep, drawn.values, std::as_bytes(std::span(b)),
                       std::as_writable_bytes(std::span(expected)));
    const auto x = drawn.serve(*solver, b);
    const auto is_nan = [](TypeParam value) { return std::isnan(value); };
    EXPECT_TRUE(std::ranges::equal(x, expected, {}, is_nan, is_nan));
    drawn.expect_solves(b, x);
    drawn.expect_solves(clean, drawn.attempt(*solver, clean, Location::host));
  });
}

TYPED_TEST(Variants, NameTheFirstRowThatOverflows) {
  this->for_plans(7, [](auto& drawn, const Plan& plan) {
    if (drawn.sweep().unit_diagonal()) return;
    const Index row = between(drawn.random, 0, drawn.sweep().rows() - 1);
    const TypeParam pivot = std::exchange(drawn.values[drawn.sweep().pivot(row)], 0x1p-40F);
    auto b = sktune::testing::random_vector<TypeParam>(drawn.random, drawn.sweep().rows());
    b[row] = std::numeric_limits<TypeParam>::max() / 1024;
    try {
      if (const auto solver = drawn.solver(plan)) {
        drawn.serve(*solver, b);
        ADD_FAILURE() << "no error";
      }
    } catch (const Error& error) {
      EXPECT_EQ(error.reason(), "OVERFLOW");
      EXPECT_EQ(error.position().row, row);
    }
    drawn.values[drawn.sweep().pivot(row)] = pivot;
  });
}

}  // namespace
}  // namespace sktune::triangular
