#include "kernels/lu/refactor_operation.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <limits>

#include "kernels/lu/condition.h"
#include "kernels/opencl/crossing.h"
#include "kernels/test_vectors.h"

namespace sktune::lu {
namespace {

class RefactorSchedule : public Schedule, public std::enable_shared_from_this<RefactorSchedule> {
 public:
  RefactorSchedule(Context context, const Plan& plan) : context_(std::move(context)) {
    for (const Segment& segment : plan) {
      layouts_.push_back(lay_out_checked(variants_for(context_), context_, segment));
    }
  }

  [[nodiscard]] std::unique_ptr<Runner> bind(
      std::shared_ptr<const ValueArray> inputs) const override;

  /// Segments meet in the host's panels, so only the last may leave its result on the device.
  void attempt(const ValueArray& inputs, Operands operands) const {
    const DeviceBuffer device_panels = std::exchange(operands.device_x, {});
    for (const auto& layout : layouts_) {
      if (layout == layouts_.back()) operands.device_x = device_panels;
      static_cast<void>(layout->bind(inputs)->run(operands));
    }
  }

  [[nodiscard]] const Context& context() const { return context_; }

 private:
  Context context_;
  std::vector<std::unique_ptr<Layout>> layouts_;
};

Operands operands_of(std::span<const std::byte> rule, std::span<std::byte> panels) {
  Operands operands;
  operands.b = rule;
  operands.x = panels;
  return operands;
}

class Refactorer : public Runner {
 public:
  Refactorer(std::shared_ptr<const RefactorSchedule> schedule,
             std::shared_ptr<const ValueArray> inputs)
      : schedule_(std::move(schedule)), inputs_(std::move(inputs)) {}

  bool run(std::span<const std::byte> rule, std::span<std::byte> panels) const override {
    try {
      schedule_->attempt(*inputs_, operands_of(rule, panels));
      return true;
    } catch (const Error& error) {
      spdlog::warn("The CPU stands in for the GPU: {}", error.what());
    }
    const Context& context = schedule_->context();
    RefactorSchedule(context, RefactorOperation(context).reference())
        .attempt(*inputs_, operands_of(rule, panels));
    return false;
  }

 private:
  std::shared_ptr<const RefactorSchedule> schedule_;
  std::shared_ptr<const ValueArray> inputs_;
};

std::unique_ptr<Runner> RefactorSchedule::bind(std::shared_ptr<const ValueArray> inputs) const {
  return std::make_unique<Refactorer>(shared_from_this(), std::move(inputs));
}

/// Values whose pivots dominate their rows, with a system whose answer is known. Solving it checks
/// every entry of the factors, in far less time than the serial reference would take.
class RefactorProblem : public Problem {
 public:
  explicit RefactorProblem(Context context)
      : context_(std::move(context)), panels_(context_), b_(context_.structure->size()) {
    if (gpu() != nullptr) device_panels_ = gpu()->allocate(panels_.bytes.size());
    with_real(context_.precision, [&]<class Real>(Real) { inputs_ = make_system<Real>(); });
  }

  [[nodiscard]] std::vector<SearchSpace> spaces() const override {
    return spaces_of(variants_for(context_), context_, 1);
  }

  [[nodiscard]] Choice in_level_order(Choice choice) const override {
    if (choice.side() == Side::cpu) choice.settings["subtree_work"] = 0;
    return choice;
  }

  std::unique_ptr<Trial> prepare(const Plan& plan) override {
    return std::make_unique<RefactorTrial>(*this, context_, plan);
  }

  std::unique_ptr<Trial> prepare_trace(const Choice& choice, Index group_size) override {
    Context traced = context_;
    traced.trace_group_size = group_size;
    return std::make_unique<RefactorTrial>(*this, traced, Plan{{context_.all_levels(), choice}});
  }

  Crossing measure_crossing() override {
    Crossing crossing = sktune::measure_crossing(*gpu(), panels_.bytes, device_panels_);
    // Whatever levels it has run, a GPU hands over all panels.
    crossing.handover_seconds += std::exchange(crossing.row_seconds, 0);
    return crossing;
  }

 private:
  class RefactorTrial : public Trial {
   public:
    RefactorTrial(RefactorProblem& problem, const Context& context, const Plan& plan)
        : problem_(problem), schedule_(context, plan), last_side_(plan.back().choice.side()) {}

    bool matches(Location location) override {
      std::ranges::fill(problem_.panels_.bytes, std::byte{0xff});
      if (problem_.gpu() != nullptr)
        problem_.gpu()->take_queue().fill(problem_.device_panels_, 0xff);
      run(location);
      if (location == Location::device) {
        problem_.gpu()->take_queue().read(problem_.device_panels_, 0, problem_.panels_.bytes);
      }
      return problem_.factors_are_right();
    }

    void run(Location location) override {
      run(location, nullptr);
      if (location == Location::device && last_side_ == Side::cpu) {
        problem_.gpu()->take_queue().write(problem_.device_panels_, 0, problem_.panels_.bytes);
      }
    }

    std::vector<double> trace() override {
      std::vector<double> times;
      run(home_of(last_side_), &times);
      return times;
    }

   private:
    void run(Location location, std::vector<double>* trace) const {
      const PivotRule rule;
      Operands operands = operands_of(std::as_bytes(std::span(&rule, 1)), problem_.panels_.bytes);
      if (location == Location::device) operands.device_x = problem_.device_panels_;
      operands.trace = trace;
      schedule_.attempt(problem_.inputs_, operands);
    }

    RefactorProblem& problem_;
    RefactorSchedule schedule_;
    Side last_side_;
  };

  [[nodiscard]] Device* gpu() const { return context_.hardware->gpu.get(); }

  template <class Real>
  Buffer<Real> make_system() {
    constexpr Real pivot = 2;
    const Structure& structure = *context_.structure;
    const Pattern& matrix = *structure.matrix;
    const std::vector<Index>& step_of = structure.steps.columns;
    Buffer<Real> inputs(matrix.entries() + 1, pivot);
    for (Index step = 0; step < matrix.rows; ++step) {
      const Index row = structure.pivots.rows[step];
      const auto length = static_cast<double>(matrix.row(row).size());
      b_[step] = pivot * scrambled(step);
      for (Index entry = matrix.row_offsets[row]; entry < matrix.row_offsets[row + 1]; ++entry) {
        const Index column = step_of[matrix.column_indices[entry]];
        if (column == step) continue;
        inputs[entry] = static_cast<Real>(scrambled(~entry) / length);
        b_[step] += inputs[entry] * scrambled(column);
      }
    }
    return inputs;
  }

  [[nodiscard]] bool factors_are_right() const {
    std::vector<double> x = b_;
    substitute(*context_.structure, panels_.values, false, x);
    const double tolerance = 256 * epsilon_of(context_.precision);
    for (std::size_t step = 0; step < x.size(); ++step) {
      if (!(std::abs(x[step] - scrambled(step)) <= tolerance)) return false;
    }
    return true;
  }

  Context context_;
  Panels panels_;
  DeviceBuffer device_panels_;
  ValueArray inputs_;
  std::vector<double> b_;
};

}  // namespace

Panels::Panels(const Context& context) {
  with_real(context.precision, [&]<class Real>(Real) {
    bytes = std::as_writable_bytes(
        std::span(values.emplace<Buffer<Real>>(context.structure->place_count())));
  });
  if (context.hardware->gpu) pin = context.hardware->gpu->pin(bytes);
}

// It stays on the CPU: the GPU must copy the factors back, and has to prove that it repays that.
Plan RefactorOperation::estimate(Index columns) const {
  constexpr double least_shared_work = 2e6;
  constexpr double least_level_work = 1e4;
  if (levels().empty()) return {};
  const double work = context_.structure->cost.work;
  SearchSpace space = cpu_team.space(context_, columns);
  if (space.starts.empty() ||
      work <= std::max(least_shared_work, least_level_work * context_.all_levels().end)) {
    space = cpu_single.space(context_, columns);
  }
  return {{context_.all_levels(), {space.variant, space.starts.front()}}};
}

Plan RefactorOperation::reference() const {
  if (levels().empty()) return {};
  return {{context_.all_levels(), {"cpu.reference", {}}}};
}

std::shared_ptr<const Schedule> RefactorOperation::schedule(const Plan& plan) const {
  return std::make_shared<RefactorSchedule>(context_, plan);
}

std::unique_ptr<Problem> RefactorOperation::problem(Index /*columns*/) const {
  return std::make_unique<RefactorProblem>(context_);
}

}  // namespace sktune::lu
