// Runs a plan: each segment on its device, with x handed over between them.
#pragma once

#include <memory>
#include <vector>

#include "kernels/triangular/variant.h"

namespace sktune::triangular {

class Solver;

class SolverSchedule : public Schedule, public std::enable_shared_from_this<SolverSchedule> {
 public:
  /// Throws BAD_PLAN if a segment can't run in this context.
  SolverSchedule(Context context, const Plan& plan);

  [[nodiscard]] std::unique_ptr<Runner> bind(
      std::shared_ptr<const ValueArray> values) const override;

 private:
  friend class Solver;

  /// The least range of rows that holds some set of them.
  struct RowSpan {
    Index first = 0;
    Index end = 0;

    void include(RowSpan other);
  };
  struct Step {
    Side side = Side::cpu;
    RowSpan rows;
    std::unique_ptr<Layout> layout;
  };

  [[nodiscard]] RowSpan span_of(LevelRange levels) const;

  Context context_;
  std::vector<Step> steps_;
  bool uses_gpu_ = false;
  bool uses_cpu_ = false;
};

class Solver : public Runner {
 public:
  Solver(std::shared_ptr<const SolverSchedule> schedule, std::shared_ptr<const ValueArray> values);

  /// Whatever goes wrong with the plan, this ends in the reference's answer or its OVERFLOW.
  bool run(std::span<const std::byte> b, std::span<std::byte> x) const override;

  /// The plan alone, on the vectors that `operands` has at `location`. Returns false, with x
  /// unspecified, if the plan can't be trusted with these values or a result is not finite.
  [[nodiscard]] bool attempt(Operands operands, Location location) const;

 private:
  [[nodiscard]] bool attempt_with_queue(Operands operands, Location location) const;
  [[nodiscard]] bool attempt_in_batches(std::span<const std::byte> b, std::span<std::byte> x) const;

  std::shared_ptr<const SolverSchedule> schedule_;
  std::shared_ptr<const ValueArray> values_;
  std::size_t column_bytes_;
  std::vector<std::unique_ptr<Stage>> stages_;  ///< Empty if any segment declined the values.
};

}  // namespace sktune::triangular
