#include "kernels/triangular/solve_operation.h"

#include "kernels/triangular/estimate.h"
#include "kernels/triangular/solve_problem.h"
#include "kernels/triangular/solver.h"

namespace sktune::triangular {

Plan SolveOperation::estimate(Index columns) const {
  if (levels().empty()) return {};
  return {{sweep().all_levels(), estimate_choice(context_, columns)}};
}

Plan SolveOperation::reference() const {
  if (levels().empty()) return {};
  return {{sweep().all_levels(), {"cpu.reference", {}}}};
}

std::shared_ptr<const Schedule> SolveOperation::schedule(const Plan& plan) const {
  return std::make_shared<SolverSchedule>(context_, plan);
}

std::unique_ptr<Problem> SolveOperation::problem(Index columns) const {
  return make_problem({.sweep = context_.sweep,
                       .precision = context_.precision,
                       .hardware = context_.hardware,
                       .values_change = context_.values_change},
                      columns);
}

}  // namespace sktune::triangular
