#include "kernels/triangular/solve_problem.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/floating.h"
#include "kernels/opencl/crossing.h"
#include "kernels/triangular/reference.h"
#include "kernels/triangular/solver.h"
#include "sktune/error.h"

namespace sktune::triangular {
namespace {

/// A number of either sign and a size from 0.5 to 1, the same on every machine.
double scrambled(std::uint64_t seed) {
  seed = (seed + 1) * 0x9e3779b97f4a7c15;
  seed = (seed ^ seed >> 29) * 0xbf58476d1ce4e5b9;
  const double fraction = static_cast<double>(seed >> 40) / (1 << 24);
  return fraction < 0.5 ? fraction - 1 : fraction;
}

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

/// A vector on both sides.
struct Mirrored {
  Mirrored(std::size_t bytes, Device* device) : host(bytes) {
    if (device == nullptr) return;
    pin = device->pin(host);
    copy = device->allocate(bytes);
  }

  Buffer<std::byte> host;
  std::shared_ptr<void> pin;
  DeviceBuffer copy;
};

class SolveProblem : public Problem {
 public:
  SolveProblem(Context context, Index columns)
      : context_(std::move(context)),
        columns_(columns),
        column_bytes_(context_.sweep->rows() * bytes_of(context_.precision)),
        b_(column_bytes_ * columns, gpu()),
        x_(column_bytes_ * columns, gpu()),
        expected_(column_bytes_) {
    const Sweep& sweep = *context_.sweep;
    with_real(context_.precision, [&]<class Real>(Real) {
      values_ = std::make_shared<ValueArray>(well_conditioned_values<Real>(sweep, team()));
      const auto b = as_reals<Real>(std::span(b_.host));
      team().for_pieces(std::ssize(b), 1 << 14, [&](std::int64_t first, std::int64_t end) {
        for (std::int64_t item = first; item < end; ++item) {
          b[item] = scrambled(~(item % sweep.rows())) * column_scale(item / sweep.rows());
        }
      });
    });
    solve_by_reference(sweep, *values_, std::span(b_.host).first(column_bytes_), expected_);
    if (gpu() != nullptr) gpu()->take_queue().write(b_.copy, 0, b_.host);
  }

  [[nodiscard]] std::vector<SearchSpace> spaces() const override {
    std::vector<SearchSpace> spaces;
    for (const Variant* variant : variants_for(context_)) {
      spaces.push_back(variant->space(context_, columns_));
    }
    return spaces;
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

  Crossing measure_crossing() override {
    Crossing crossing = sktune::measure_crossing(*gpu(), x_.host, x_.copy);
    crossing.row_seconds /= context_.sweep->rows();
    return crossing;
  }

  [[nodiscard]] Operands operands(Location location) {
    Operands operands;
    operands.columns = columns_;
    if (location == Location::host) {
      operands.b = b_.host;
      operands.x = x_.host;
    } else {
      operands.device_b = b_.copy;
      operands.device_x = x_.copy;
    }
    return operands;
  }

  void poison_result() {
    std::ranges::fill(x_.host, std::byte{0xff});
    if (gpu() == nullptr) return;
    Queue queue = gpu()->take_queue();
    queue.fill(x_.copy, 0xff);
  }

  bool result_matches(Location location) {
    if (location == Location::device) gpu()->take_queue().read(x_.copy, 0, x_.host);
    return with_real(context_.precision, [&]<class Real>(Real) {
      const auto x = as_reals<Real>(std::span(x_.host));
      const auto expected = as_reals<Real>(std::span(expected_));
      const double worst = greatest(team(), std::ssize(x), [&](std::int64_t item) {
        const auto [column, row] = std::div(item, std::ssize(expected));
        const double difference = std::abs((x[item] / column_scale(column)) - expected[row]);
        return std::isnan(difference) ? 1 : difference;
      });
      return worst <= 256 * std::numeric_limits<Real>::epsilon();
    });
  }

 private:
  /// Columns differ by exact factors, so one reference solve checks them all.
  static double column_scale(std::int64_t column) {
    return (column % 2 == 0 ? 1.0 : -1.0) *
           static_cast<double>(std::int64_t{1} << (column / 2 % 32));
  }
  [[nodiscard]] Device* gpu() const { return context_.hardware->gpu.get(); }
  [[nodiscard]] Team& team() const { return context_.hardware->team; }

  Context context_;
  Index columns_;
  std::size_t column_bytes_;
  Mirrored b_;
  Mirrored x_;
  Buffer<std::byte> expected_;
  std::shared_ptr<const ValueArray> values_;
};

class SolveTrial : public Trial {
 public:
  SolveTrial(SolveProblem& problem, Solver solver, Side first_side)
      : problem_(&problem), solver_(std::move(solver)), first_side_(first_side) {}

  bool matches(Location location) override {
    problem_->poison_result();
    return solver_.attempt(problem_->operands(location), location) &&
           problem_->result_matches(location);
  }

  void run(Location location) override { attempt(problem_->operands(location), location); }

  std::vector<double> trace() override {
    const Location location = home_of(first_side_);
    std::vector<double> times;
    Operands operands = problem_->operands(location);
    operands.trace = &times;
    attempt(std::move(operands), location);
    return times;
  }

 private:
  void attempt(Operands operands, Location location) const {
    if (!solver_.attempt(std::move(operands), location)) refuse_plan("a trial run failed");
  }

  SolveProblem* problem_;
  Solver solver_;
  Side first_side_;
};

std::unique_ptr<Trial> SolveProblem::prepare(const Plan& plan) {
  return std::make_unique<SolveTrial>(
      *this, Solver(std::make_shared<SolverSchedule>(context_, plan), values_),
      plan.front().choice.side());
}

std::unique_ptr<Trial> SolveProblem::prepare_trace(const Choice& choice, Index group_size) {
  Context traced = context_;
  traced.trace_group_size = group_size;
  const Plan plan{{context_.sweep->all_levels(), choice}};
  return std::make_unique<SolveTrial>(
      *this, Solver(std::make_shared<SolverSchedule>(traced, plan), values_), choice.side());
}

}  // namespace

std::unique_ptr<Problem> make_problem(const Context& context, Index columns) {
  return std::make_unique<SolveProblem>(context, columns);
}

}  // namespace sktune::triangular
