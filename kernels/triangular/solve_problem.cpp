#include "kernels/triangular/solve_problem.h"

#include "kernels/test_vectors.h"
#include "kernels/triangular/reference.h"
#include "kernels/triangular/solver.h"
#include "sktune/error.h"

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

class SolveProblem : public Problem {
 public:
  SolveProblem(Context context, Index columns)
      : context_(std::move(context)),
        columns_(columns),
        values_(with_real(context_.precision,
                          [&]<class Real>(Real) {
                            return std::make_shared<ValueArray>(well_conditioned_values<Real>(
                                *context_.sweep, context_.hardware->team));
                          })),
        vectors_(*context_.hardware, context_.precision,
                 {context_.sweep->rows(), context_.sweep->rows(), columns},
                 [&](auto b, auto x) { solve_by_reference(*context_.sweep, *values_, b, x); }) {}

  [[nodiscard]] std::vector<SearchSpace> spaces() const override {
    return spaces_of(variants_for(context_), context_, columns_);
  }

  // The GPU's bands are short enough to leave as they are.
  [[nodiscard]] Choice in_level_order(Choice choice) const override {
    const auto band = choice.settings.find("band");
    if (choice.side() == Side::cpu && band != choice.settings.end() && band->second != 1) {
      band->second = 1;
      choice.settings["tile_work"] = 2048;
    }
    return choice;
  }

  std::unique_ptr<Trial> prepare(const Plan& plan) override;
  std::unique_ptr<Trial> prepare_trace(const Choice& choice, Index group_size) override;

  Crossing measure_crossing() override { return vectors_.measure_crossing(); }

 private:
  Context context_;
  Index columns_;
  std::shared_ptr<const ValueArray> values_;
  TestVectors vectors_;
};

class SolveTrial : public Trial {
 public:
  SolveTrial(TestVectors& vectors, const Context& context, const Plan& plan,
             std::shared_ptr<const ValueArray> values)
      : vectors_(&vectors),
        schedule_(std::make_shared<SolverSchedule>(context, plan)),
        values_(std::move(values)),
        solver_(std::in_place, schedule_, values_),
        first_side_(plan.front().choice.side()),
        values_change_(context.values_change) {}

  bool matches(Location location) override {
    vectors_->poison_result();
    return solver_->attempt(vectors_->operands(location), location) &&
           vectors_->result_matches(location);
  }

  void run(Location location) override {
    if (values_change_) solver_.emplace(schedule_, values_);
    attempt(vectors_->operands(location), location);
  }

  std::vector<double> trace() override {
    const Location location = home_of(first_side_);
    std::vector<double> times;
    Operands operands = vectors_->operands(location);
    operands.trace = &times;
    attempt(std::move(operands), location);
    return times;
  }

 private:
  void attempt(Operands operands, Location location) const {
    if (!solver_->attempt(std::move(operands), location)) refuse_plan("a trial run failed");
  }

  TestVectors* vectors_;
  std::shared_ptr<const SolverSchedule> schedule_;
  std::shared_ptr<const ValueArray> values_;
  std::optional<Solver> solver_;
  Side first_side_;
  bool values_change_;
};

std::unique_ptr<Trial> SolveProblem::prepare(const Plan& plan) {
  return std::make_unique<SolveTrial>(vectors_, context_, plan, values_);
}

std::unique_ptr<Trial> SolveProblem::prepare_trace(const Choice& choice, Index group_size) {
  Context traced = context_;
  traced.trace_group_size = group_size;
  const Plan plan{{context_.sweep->all_levels(), choice}};
  return std::make_unique<SolveTrial>(vectors_, traced, plan, values_);
}

}  // namespace

std::unique_ptr<Problem> make_problem(const Context& context, Index columns) {
  return std::make_unique<SolveProblem>(context, columns);
}

}  // namespace sktune::triangular
