// cpu.thomas: a thread sweeps down a whole system and back. It waits for one division after
// another, so it keeps its factors, which later right-hand sides reuse.
#include <array>
#include <cmath>
#include <mutex>

#include "kernels/tridiagonal/cpu/job.h"

namespace sktune::tridiagonal {
namespace {

#include "kernels/tridiagonal/cpu/methods.h"

/// One system of one column. Its `steps`, one more than its rows, are made here or else reused.
template <class Method, bool factors, class Real = typename Method::Scalar>
bool sweep(const Job<Real>& job, Index system, Index column, typename Method::Step* steps) {
  const Index rows = job.shape.rows;
  const std::int64_t step = job.shape.row_step();
  const std::int64_t start = system * job.shape.system_step();
  const Real* b = job.b + (column * job.shape.size()) + start;
  Real* x = job.x + (column * job.shape.size()) + start;
  const Diagonals<Real> matrix = job.matrix;
  const Real least = Method::least_pivot(job.tolerance, rows);

  auto carry = Method::first_carry();
  Real carried = 0;
  const auto take = [&](Index row, bool is_first, bool is_last) __attribute__((always_inline)) {
    const std::int64_t place = start + (row * step);
    if constexpr (factors) {
      steps[row] = Method::factor(&carry,
                                  {is_first ? 0 : matrix.lower[place], matrix.diagonal[place],
                                   is_last ? 0 : matrix.upper[place], 0},
                                  least);
    }
    return Method::forward(steps[row], &carried, b[row * step]);
  };
  take(0, true, rows == 1);
  for (Index row = 1; row < rows; ++row) x[(row - 1) * step] = take(row, false, row + 1 == rows);
  if constexpr (factors) steps[rows] = Method::factor(&carry, Method::idle_row(), least);
  x[(rows - 1) * step] = Method::forward(steps[rows], &carried, 0);

  Real next = 0;
  Real second = 0;
  for (Index row = rows - 1; row >= 0; --row) {
    const Real unknown = Method::backward(steps[row + 1].tail, x[row * step], next, second);
    second = next;
    x[row * step] = next = unknown;
  }
  // Even a zero coefficient hands on what is not finite, so the last unknown speaks for all.
  return std::isfinite(next);
}

class ThomasStage : public BatchStage {
 public:
  ThomasStage(const HostSetup& setup, const ValueArray& values)
      : setup_(&setup), values_(&values) {}

  [[nodiscard]] bool solve(const Operands& operands, Mode mode) const override {
    return std::visit(
        [&]<class Real>(const Buffer<Real>& values) {
          const Job<Real> job(setup_->context, values, operands, mode);
          return setup_->context.pivots ? solve_by<Pivoting<Real>>(job, mode)
                                        : solve_by<Dominant<Real>>(job, mode);
        },
        *values_);
  }

 private:
  template <class Method, class Real>
  [[nodiscard]] bool solve_by(const Job<Real>& job, Mode mode) const {
    using Step = typename Method::Step;
    const Index systems = job.shape.systems;
    const std::int64_t system_steps = job.shape.rows + 1;
    Team& team = setup_->context.hardware->team;
    const auto each_system = [&](std::int64_t count, const auto& solve_one) {
      return share_out(job, team, setup_->threads, count,
                       [&](std::int64_t first, std::int64_t end) {
                         bool finite = true;
                         for (; first < end; ++first) finite &= solve_one(first);
                         return finite;
                       });
    };
    const Index columns = job.columns;
    if (mode.is_fresh) {
      return each_system(std::int64_t{systems} * columns, [&](std::int64_t item) {
        return sweep<Method, true>(job, item / columns, item % columns,
                                   scratch<Step>(system_steps));
      });
    }

    // The first column ever solved leaves the factors.
    Factors& kept = factors_.at(mode.transposed ? 1 : 0);
    const auto steps = [&](std::int64_t system) {
      return reinterpret_cast<Step*>(kept.steps.data()) + (system * system_steps);
    };
    Index done = 0;
    bool finite = true;
    std::call_once(kept.made, [&] {
      kept.steps.resize(sizeof(Step) * system_steps * systems);
      finite = each_system(systems, [&](Index system) {
        return sweep<Method, true>(job, system, 0, steps(system));
      });
      done = 1;
    });
    const std::int64_t left = columns - done;
    return finite && each_system(systems * left, [&](std::int64_t item) {
             return sweep<Method, false>(job, item / left, done + (item % left),
                                         steps(item / left));
           });
  }

  struct Factors {
    std::once_flag made;
    Buffer<std::byte> steps;
  };

  const HostSetup* setup_;
  const ValueArray* values_;
  mutable std::array<Factors, 2> factors_;  ///< Of the matrix and of its transpose.
};

SearchSpace space(const Context& context, Index columns) {
  const std::int64_t sweeps = std::int64_t{context.shape.systems} * columns;
  SearchSpace space{"cpu.thomas", {}, {}};
  // With pivoting, a sweep's backward error can grow with its length, and the partitioned form's
  // hardly does.
  if (!context.pivots || context.shape.rows <= 8192) space.starts.emplace_back();
  return with_threads(std::move(space), context, sweeps > 1 ? context.shape.size() * columns : 0);
}

}  // namespace

extern const Variant cpu_thomas{"cpu.thomas", space, SetupLayout<HostSetup, ThomasStage>::make};

}  // namespace sktune::tridiagonal
