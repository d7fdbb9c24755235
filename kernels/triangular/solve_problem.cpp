#include "kernels/triangular/solve_problem.h"

#include "kernels/triangular/reference.h"
#include "kernels/triangular/solver.h"
#include "kernels/vector_problem.h"

namespace sktune::triangular {
namespace {

/// Diagonally dominant, whether or not the diagonal is stored.
template <class Real>
ValueArray well_conditioned_values(const Sweep& sweep, Team& team) {
  const Pattern& pattern = sweep.pattern();
  Buffer<Real> values(pattern.entries());
  team.for_pieces(sweep.rows(), 4096, [&](Index first, Index end) {
    for (Index row = first; row < end; ++row) {
      const double scale = 1.0 / (sweep.dependencies(row).size() + 1);
      for (Index entry = pattern.row_offsets[row]; entry < pattern.row_offsets[row + 1]; ++entry) {
        values[entry] = scrambled(entry) * (sweep.column(entry) == row ? 2 : scale);
      }
    }
  });
  return values;
}

// The GPU's bands are short enough to leave as they are.
Choice in_level_order(Choice choice) {
  const auto band = choice.settings.find("band");
  if (choice.side() == Side::cpu && band != choice.settings.end() && band->second != 1) {
    band->second = 1;
    choice.settings["tile_work"] = 2048;
  }
  return choice;
}

Attempt prepare(const Context& context, const std::shared_ptr<const ValueArray>& values,
                const Plan& plan) {
  const auto schedule = std::make_shared<SolverSchedule>(context, plan);
  if (!context.values_change) {
    return std::bind_front(&Solver::attempt, std::make_shared<Solver>(schedule, values));
  }
  return [=](Operands operands, Location location) {
    return Solver(schedule, values).attempt(std::move(operands), location);
  };
}

}  // namespace

std::unique_ptr<Problem> make_problem(const Context& context, Index columns) {
  const Sweep& sweep = *context.sweep;
  const auto values =
      std::make_shared<const ValueArray>(with_real(context.precision, [&]<class Real>(Real) {
        return well_conditioned_values<Real>(sweep, context.hardware->team);
      }));
  return sktune::make_problem({
      .hardware = context.hardware,
      .precision = context.precision,
      .shape = {sweep.rows(), sweep.rows(), columns},
      .spaces = spaces_of(variants_for(context), context, columns),
      .reference = [=](auto b, auto x) { solve_by_reference(*context.sweep, *values, b, x); },
      .prepare = std::bind_front(prepare, context, values),
      .in_level_order = in_level_order,
      .prepare_trace =
          [=](const Choice& choice, Index group_size) {
            Context traced = context;
            traced.trace_group_size = group_size;
            return prepare(traced, values, {{context.sweep->all_levels(), choice}});
          },
  });
}

}  // namespace sktune::triangular
