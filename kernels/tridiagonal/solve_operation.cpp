#include "kernels/tridiagonal/solve_operation.h"

#include <utility>

#include "kernels/tridiagonal/reference.h"
#include "kernels/tridiagonal/solve_problem.h"
#include "sktune/error.h"

namespace sktune::tridiagonal {

extern const Variant cpu_thomas, cpu_lanes, cpu_partitioned, gpu_partitioned, gpu_systems,
    gpu_cyclic;

namespace {

/// Bounds the device memory that a call with very many right-hand sides takes.
constexpr std::size_t max_call_bytes = std::size_t{1} << 29;

/// The reference's errors are the caller's to raise, by running it again.
class ReferenceStage : public BatchStage {
 public:
  struct Setup {
    Setup(const Context& batch_context, const Settings& /*settings*/) : context(batch_context) {}
    Context context;
  };

  ReferenceStage(const Setup& setup, const ValueArray& values)
      : context_(&setup.context), values_(&values) {}

  [[nodiscard]] bool solve(const Operands& operands, Mode mode) const override try {
    Team& team = context_->hardware->team;
    if (mode.is_fresh) check_values({context_->shape, values_}, team);
    solve_by_reference({context_->shape, values_, mode.transposed}, operands.b, operands.x, team);
    return true;
  } catch (const Error&) {
    return false;
  }

 private:
  const Context* context_;
  const ValueArray* values_;
};

const Variant cpu_reference{
    "cpu.reference", [](const Context&, Index) { return SearchSpace{"cpu.reference", {}, {}}; },
    SetupLayout<ReferenceStage::Setup, ReferenceStage>::make};

/// On each side, the first that has a start is the likeliest winner.
Variants<Context> variants_for(const Context& context) {
  return runnable<Context>({&cpu_lanes, &cpu_partitioned, &cpu_thomas, &cpu_reference,
                            &gpu_partitioned, &gpu_systems, &gpu_cyclic},
                           context);
}

class SolveSchedule : public Schedule {
 public:
  SolveSchedule(const Context& context, const Plan& plan) : context_(context) {
    if (plan.empty()) return;
    side_ = plan.front().choice.side();
    layout_ = lay_out_checked(variants_for(context), context, plan.front());
  }

  [[nodiscard]] std::unique_ptr<Runner> bind(
      std::shared_ptr<const ValueArray> values) const override {
    return std::make_unique<Solver>(context_, side_, layout_, std::move(values));
  }

 private:
  Context context_;
  Side side_ = Side::cpu;
  std::shared_ptr<const Layout> layout_;
};

}  // namespace

Solver::Solver(const Context& context, Side side, std::shared_ptr<const Layout> layout,
               std::shared_ptr<const ValueArray> values)
    : context_(context),
      side_(side),
      layout_(std::move(layout)),
      values_(std::move(values)),
      stage_(layout_ ? layout_->bind(*values_) : nullptr),
      column_bytes_(context.shape.size() * bytes_of(context.precision)) {}

bool Solver::run(std::span<const std::byte> b, std::span<std::byte> x) const {
  if (attempt(b, x, {})) return true;
  solve_by_reference({context_.shape, values_.get()}, b, x, context_.hardware->team);
  return false;
}

bool Solver::attempt(std::span<const std::byte> b, std::span<std::byte> x, Mode mode) const {
  for (std::size_t done = 0; done < x.size();) {
    Operands operands;
    operands.columns = static_cast<Index>(
        std::max<std::size_t>(std::min(max_call_bytes, x.size() - done) / column_bytes_, 1));
    operands.b = b.subspan(done, operands.columns * column_bytes_);
    operands.x = x.subspan(done, operands.b.size());
    done += operands.b.size();
    if (!attempt(std::move(operands), Location::host, mode)) return false;
  }
  return true;
}

bool Solver::attempt(Operands operands, Location location, Mode mode) const {
  const auto& stage = static_cast<const BatchStage&>(*stage_);
  if (location == Location::host && side_ == Side::cpu) return stage.solve(operands, mode);

  Queue queue = context_.hardware->gpu->take_queue();
  operands.queue = &queue;
  const std::size_t bytes = operands.columns * column_bytes_;
  const bool goes_up = side_ == Side::gpu && location == Location::host;
  if (goes_up) {
    operands.device_b = queue.device_scratch(0, bytes);
    operands.device_x = queue.device_scratch(1, bytes);
    queue.write(operands.device_b, 0, operands.b);
  } else if (side_ == Side::cpu) {
    operands.b = queue.host_scratch(0, bytes);
    operands.x = queue.host_scratch(1, bytes);
    queue.read(operands.device_b, 0, queue.host_scratch(0, bytes));
    static_cast<void>(queue.wait());
  }
  const bool finite = stage.solve(operands, mode);
  if (goes_up) queue.read(operands.device_x, 0, operands.x);
  if (side_ == Side::cpu) queue.write(operands.device_x, 0, operands.x);
  return !queue.wait().not_finite && finite;
}

SolveOperation::SolveOperation(const Context& context) : context_(context) {
  const Shape& shape = context.shape;
  if (shape.size() == 0) return;
  levels_.push_back({static_cast<Index>(shape.size()), static_cast<Index>(entries_of(shape))});
}

std::vector<SearchSpace> SolveOperation::spaces(Index columns) const {
  return spaces_of(variants_for(context_), context_, columns);
}

// Copying the vectors to a GPU takes about as long as the CPU's solve, so only a race chooses it.
Plan SolveOperation::estimate(Index columns) const {
  if (levels_.empty()) return {};
  const std::vector<SearchSpace> all = spaces(columns);
  const auto likeliest =
      std::ranges::find_if(all, [](const SearchSpace& space) { return !space.starts.empty(); });
  return {{{0, 1}, {likeliest->variant, likeliest->starts.front()}}};
}

Plan SolveOperation::reference() const {
  if (levels_.empty()) return {};
  return {{{0, 1}, {std::string(cpu_reference.name), {}}}};
}

std::shared_ptr<const Schedule> SolveOperation::schedule(const Plan& plan) const {
  return std::make_shared<SolveSchedule>(context_, plan);
}

std::unique_ptr<Problem> SolveOperation::problem(Index columns) const {
  return make_problem(context_, columns);
}

}  // namespace sktune::tridiagonal
