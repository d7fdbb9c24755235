#include "kernels/product/product_problem.h"

#include "kernels/product/multiplier.h"
#include "kernels/vector_problem.h"

namespace sktune::product {
namespace {

/// No row's sum exceeds 1 in size, so one tolerance serves them all.
template <class Real>
ValueArray bounded_values(const Pattern& pattern, Team& team) {
  Buffer<Real> values(pattern.entries());
  team.for_pieces(pattern.rows, 4096, [&](Index first, Index end) {
    for (Index row = first; row < end; ++row) {
      for (Index entry = pattern.row_offsets[row]; entry < pattern.row_offsets[row + 1]; ++entry) {
        values[entry] = scrambled(entry) / static_cast<double>(pattern.row(row).size());
      }
    }
  });
  return values;
}

}  // namespace

std::unique_ptr<Problem> make_problem(const Context& context, Index columns) {
  const Pattern& pattern = *context.pattern;
  const auto values =
      std::make_shared<const ValueArray>(with_real(context.precision, [&]<class Real>(Real) {
        return bounded_values<Real>(pattern, context.hardware->team);
      }));
  return sktune::make_problem({
      .hardware = context.hardware,
      .precision = context.precision,
      .shape = {pattern.columns, pattern.rows, columns},
      .spaces = spaces_of(variants_for(context), context, columns),
      .reference = [=](auto x,
                       auto y) { multiply_by_reference(*context.pattern, *values, {1, x, y}); },
      .prepare = [=](const Plan& plan) -> Attempt {
        const auto schedule = std::make_shared<MultiplierSchedule>(context, plan);
        const auto multiplier = std::make_shared<Multiplier>(schedule, values);
        return [multiplier](Operands operands, Location location) {
          return multiplier->attempt(std::move(operands), location);
        };
      },
  });
}

}  // namespace sktune::product
