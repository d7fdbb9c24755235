// Seeded properties of the pivots, and of every refactorization variant and random mixed plans.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "kernels/lu/condition.h"
#include "kernels/lu/matching.h"
#include "kernels/lu/pivot_search.h"
#include "kernels/lu/refactor_operation.h"
#include "tests/support/long_job.h"
#include "tests/support/random_triangle.h"
#include "tests/support/refusal.h"
#include "tests/support/test_scale.h"
#include "tests/support/until_tests_end.h"

namespace sktune::lu {
namespace {

using sktune::testing::between;
using sktune::testing::Random;
using sktune::testing::refusal;
using sktune::testing::Shape;
using sktune::testing::sized;

Hardware& hardware() {
  static auto& shared =
      sktune::testing::until_tests_end<Hardware>(sktune::testing::test_device(), 3);
  return shared;
}

/// Two random triangles joined, and their rows shuffled. Every third is symmetric in pattern.
Pattern random_pattern(Random& random, int seed, Index size) {
  const auto shape = static_cast<Shape>(seed % static_cast<int>(Shape::count));
  const Pattern lower = sktune::testing::random_lower(random, shape, size, true);
  const Pattern upper =
      transpose(seed % 3 == 0 ? lower : sktune::testing::random_lower(random, shape, size, true))
          .pattern;
  std::vector<Index> rows(size);
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::shuffle(rows, random);
  Pattern pattern{size, size, {0}, {}};
  for (const Index row : rows) {
    std::ranges::set_union(lower.row(row), upper.row(row),
                           std::back_inserter(pattern.column_indices));
    pattern.row_offsets.push_back(static_cast<Index>(pattern.column_indices.size()));
  }
  return pattern;
}

std::vector<double> random_values(Random& random, Index count) {
  std::vector<double> values(count);
  for (double& value : values) value = std::uniform_real_distribution(-1.0, 1.0)(random);
  return values;
}

template <class Real>
struct Case {
  explicit Case(int seed) : random(seed) {
    const Index size = between(random, 1, seed % 4 == 0 ? 30 : sized(420, 100));
    const auto pattern = std::make_shared<Pattern>(random_pattern(random, seed, size));
    const std::vector<double> values = random_values(random, pattern->entries());
    const Budget budget{1e9, sizeof(Real) == 4 ? Precision::f32 : Precision::f64};
    const Proposal proposal = propose_pivots(*pattern, match_rows(*pattern, values),
                                             static_cast<Ordering>(seed % 6), budget);
    const Pivots pivots = search_pivots(*pattern, values, proposal, 0.5);
    context = {std::make_shared<Structure>(pattern, pivots, budget), budget.precision, &hardware()};
    inputs.assign(values.begin(), values.end());
    inputs.push_back(0);
  }

  Choice random_choice(const Variant& variant) {
    Choice choice{std::string(variant.name), {}};
    for (const Parameter& parameter : variant.space(context, 1).parameters) {
      choice.settings[parameter.name] = parameter.values[random() % parameter.values.size()];
    }
    return choice;
  }

  /// Each variant alone, the reference first, and then one that mixes them.
  std::vector<Plan> plans() {
    const auto variants = variants_for(context);
    std::vector<Plan> all;
    for (const Variant* variant : variants)
      all.push_back({{context.all_levels(), random_choice(*variant)}});
    Plan& mixed = all.emplace_back();
    for (Index first = 0; first < context.all_levels().end; first = mixed.back().levels.end) {
      mixed.push_back({{first, between(random, first + 1, context.all_levels().end)},
                       random_choice(*variants[1 + (random() % (variants.size() - 1))])});
    }
    return all;
  }

  Buffer<Real> refactor(const Plan& plan, PivotRule rule = {}) const {
    Panels panels(context);
    std::ranges::fill(panels.bytes, std::byte{0xff});
    EXPECT_TRUE(RefactorOperation(context)
                    .schedule(plan)
                    ->bind(std::make_shared<ValueArray>(inputs))
                    ->run(std::as_bytes(std::span(&rule, 1)), panels.bytes));
    auto values = std::get<Buffer<Real>>(panels.values);
    values.resize(context.structure->derived_place());
    return values;
  }

  /// max |P A Q - L U| / |L||U|, by dense rows. Elimination keeps it within a few epsilons a term.
  [[nodiscard]] double error_of(const Buffer<Real>& panels) const {
    const Structure& structure = *context.structure;
    const auto each = [&](int side, Index row, const auto& body) {
      const auto& [pattern, places] = structure.factors.at(side);
      Index entry = pattern->row_offsets[row];
      for (const Index column : pattern->row(row)) body(column, panels[(*places)[entry++]]);
    };
    double worst = 0;
    for (Index row = 0; row < structure.size(); ++row) {
      std::vector<double> rest(structure.size());
      std::vector<double> size(
          structure.size(), 1e6 * std::numeric_limits<Real>::min() / epsilon_of(context.precision));
      Index entry = structure.matrix->row_offsets[structure.pivots.rows[row]];
      for (const Index column : structure.matrix->row(structure.pivots.rows[row])) {
        rest[structure.steps.columns[column]] = inputs[entry++];
      }
      const auto subtract = [&](Index pivot, double multiplier) {
        each(upper_side, pivot, [&](Index column, double value) {
          rest[column] -= multiplier * value;
          size[column] += std::abs(multiplier * value);
        });
      };
      each(lower_side, row, subtract);
      subtract(row, 1);
      for (Index column = 0; column < structure.size(); ++column) {
        const double error = std::abs(rest[column]) / size[column];
        worst = std::isnan(error) ? 1 : std::max(worst, error);
      }
    }
    return worst;
  }

  Random random;
  Context context;
  Buffer<Real> inputs;
};

template <class Real>
void check_plans(int first_seed, int end_seed) {
  for (int seed = first_seed; seed < end_seed; ++seed) {
    Case<Real> each(seed);
    for (const Plan& plan : each.plans()) {
      SCOPED_TRACE("seed " + std::to_string(seed) + "\n" + to_text(plan));
      const Buffer<Real> panels = each.refactor(plan);
      ASSERT_LE(each.error_of(panels), 32 * std::numeric_limits<Real>::epsilon());
      std::optional<sktune::testing::LongJob> long_job;  // The caller then works alone.
      if (seed % 2 == 1) long_job.emplace(hardware().team);
      ASSERT_EQ(panels, each.refactor(plan)) << "one plan gave different bits";
    }
  }
}

TEST(Refactor, EveryPlanGivesFactorsWhoseProductIsTheMatrix) {
  check_plans<double>(0, sized(42, 14));
}

TEST(Refactor, LikewiseInSinglePrecision) {
  check_plans<float>(100, sized(114, 107));
}

TEST(Refactor, EveryVariantBoostsTinyPivots) {
  for (const int seed : {1, 3, 4, 7}) {
    Case<double> each(seed);
    for (double& input : each.inputs) input *= 1e-30;
    for (const Plan& plan : each.plans()) {
      const Buffer<double> panels = each.refactor(plan, {1e-20, 0.25});
      for (const Place place : each.context.structure->pivot_places) {
        ASSERT_EQ(std::abs(panels[place]), 0.25) << to_text(plan);
      }
    }
  }
}

TEST(Refactor, TheTunersTrialsMatchAndTraceEveryLevel) {
  Case<double> each(3);
  const auto problem = RefactorOperation(each.context).problem(1);
  for (const Plan& plan : each.plans()) {
    for (const Location location : {Location::host, Location::device}) {
      EXPECT_TRUE(problem->prepare(plan)->matches(location)) << to_text(plan);
    }
  }
  const Choice choice = problem->in_level_order(each.random_choice(cpu_team));
  EXPECT_THAT(problem->prepare_trace(choice, 1)->trace(),
              ::testing::AllOf(::testing::SizeIs(each.context.all_levels().end),
                               ::testing::Each(::testing::Gt(0))));
  // A device with no clock gives no trace.
  EXPECT_THAT(
      problem->prepare_trace(each.random_choice(gpu_levels), 1)->trace(),
      ::testing::AnyOf(::testing::IsEmpty(), ::testing::SizeIs(each.context.all_levels().end)));
}

TEST(Matching, NoPermutationHasALargerProduct) {
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const Pattern pattern = random_pattern(random, seed, between(random, 1, 6));
    // Steps of 2^30 dwarf the diagonal's bonus.
    std::vector<double> values(pattern.entries());
    for (double& value : values) value = std::ldexp(1, -30 * between(random, 0, 5));
    const auto exponent_of = [&](const std::vector<Index>& rows) {
      int sum = 0;
      for (Index column = 0; column < pattern.rows; ++column) {
        const std::span row = pattern.row(rows[column]);
        const auto found = std::ranges::find(row, column);
        sum += found == row.end() ? -10000
                                  : std::ilogb(values[&*found - pattern.column_indices.data()]);
      }
      return sum;
    };
    std::vector<Index> rows = match_rows(pattern, values);
    const int best = exponent_of(rows);
    std::iota(rows.begin(), rows.end(), 0);
    do {
      ASSERT_LE(exponent_of(rows), best) << "seed " << seed;
    } while (std::ranges::next_permutation(rows).found);
  }
}

TEST(Pivots, EachPhaseStopsAtItsCheckpoint) {
  Random random(1);
  const Pattern pattern = random_pattern(random, 1, 50);
  const std::vector<double> values = random_values(random, pattern.entries());
  const std::vector<Index> matching = match_rows(pattern, values);
  const Proposal proposal = propose_pivots(pattern, matching, Ordering::amd, {1e9});
  struct Stop {};
  const auto stop = [] { throw Stop(); };
  EXPECT_THROW(match_rows(pattern, values, stop), Stop);
  EXPECT_THROW(propose_pivots(pattern, matching, Ordering::metis, {1e9}, stop), Stop);
  EXPECT_THROW(search_pivots(pattern, values, proposal, 0.1, stop), Stop);

  std::timed_mutex library;
  const std::scoped_lock other_caller(library);
  std::jthread([&] { EXPECT_THROW(std::ignore = lock_or_stop(library, stop), Stop); }).join();
}

TEST(Pivots, ADenseMatrixNamesItsColumnOfZeros) {
  for (const Index size : {5, 300}) {  // One for each library.
    Random random(size);
    Pattern pattern{size, size, {0}, {}};
    for (Index entry = 0; entry < size * size; ++entry) {
      pattern.column_indices.push_back(entry % size);
      if (entry % size == size - 1) pattern.row_offsets.push_back(entry + 1);
    }
    std::vector<double> values = random_values(random, pattern.entries());
    for (Index row = 0; row < size; ++row) values[(row * size) + 3] = 0;
    const Proposal proposal =
        propose_pivots(pattern, match_rows(pattern, values), Ordering::amd, {1e9});
    EXPECT_THAT(refusal([&] { search_pivots(pattern, values, proposal, 0.1); }),
                ::testing::StartsWith("SINGULAR: column 3:"));
  }
}

}  // namespace
}  // namespace sktune::lu
