#include "kernels/vector_problem.h"

#include <utility>

namespace sktune {
namespace {

class VectorTrial : public Trial {
 public:
  VectorTrial(TestVectors& vectors, Attempt attempt, Side first_side)
      : vectors_(&vectors), attempt_(std::move(attempt)), first_side_(first_side) {}

  bool matches(Location location) override {
    vectors_->poison_result();
    return attempt_(vectors_->operands(location), location) && vectors_->result_matches(location);
  }

  void run(Location location) override { run(location, nullptr); }

  std::vector<double> trace() override {
    std::vector<double> times;
    run(home_of(first_side_), &times);
    return times;
  }

 private:
  void run(Location location, std::vector<double>* trace) {
    Operands operands = vectors_->operands(location);
    operands.trace = trace;
    if (!attempt_(std::move(operands), location)) refuse_plan("a trial run failed");
  }

  TestVectors* vectors_;
  Attempt attempt_;
  Side first_side_;
};

class VectorProblem : public Problem {
 public:
  explicit VectorProblem(VectorOperation operation)
      : operation_(std::move(operation)),
        vectors_(*operation_.hardware, operation_.precision, operation_.shape,
                 operation_.reference) {}

  [[nodiscard]] std::vector<SearchSpace> spaces() const override { return operation_.spaces; }
  [[nodiscard]] Choice in_level_order(Choice choice) const override {
    return operation_.in_level_order(std::move(choice));
  }

  std::unique_ptr<Trial> prepare(const Plan& plan) override {
    return std::make_unique<VectorTrial>(vectors_, operation_.prepare(plan),
                                         plan.front().choice.side());
  }

  std::unique_ptr<Trial> prepare_trace(const Choice& choice, Index group_size) override {
    if (!operation_.prepare_trace) return nullptr;
    return std::make_unique<VectorTrial>(vectors_, operation_.prepare_trace(choice, group_size),
                                         choice.side());
  }

  Crossing measure_crossing() override { return vectors_.measure_crossing(); }

 private:
  VectorOperation operation_;
  TestVectors vectors_;
};

}  // namespace

std::unique_ptr<Problem> make_problem(VectorOperation operation) {
  return std::make_unique<VectorProblem>(std::move(operation));
}

}  // namespace sktune
