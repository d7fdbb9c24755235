#include "server/solvers/lu_solve.h"

#include <algorithm>
#include <cmath>

#include "kernels/floating.h"
#include "kernels/stopwatch.h"
#include "sktune/error.h"

namespace sktune {
namespace {

constexpr int most_refinements = 10;
constexpr std::int64_t copy_grain = 8192;

template <class Real>
class Solve {
 public:
  Solve(const LuSystem& system, std::size_t count)
      : system_(system), size_(system.structure->size()), outer_(count), inner_(count) {}

  LuVerdict run(std::span<const Real> b, std::span<Real> x) && {
    const Stopwatch stopwatch;
    try {
      substitute(b);
      for (std::size_t start = 0;
           start < b.size() && verdict_.worst.backward_error <= system_.bound; start += size_) {
        finish_column(&b[start], &outer_[start], &x[start]);
      }
    } catch (const Error& error) {
      if (error.reason() != "OVERFLOW") throw;
      const lu::Pivots& pivots = system_.structure->pivots;
      verdict_.overflowed_row =
          (system_.transposed ? pivots.rows : pivots.columns)[error.position().row.value_or(0)];
    }
    verdict_.solve_seconds = stopwatch.seconds() - verdict_.check_seconds;
    return verdict_;
  }

 private:
  /// Leaves the solutions at the front of `outer_`, in pivot order.
  void substitute(std::span<const Real> b) {
    const lu::Pivots& pivots = system_.structure->pivots;
    const Index* order = (system_.transposed ? pivots.columns : pivots.rows).data();
    const double* scales = system_.transposed ? nullptr : system_.scales.data();
    for (std::size_t start = 0; start < b.size(); start += size_) {
      system_.team->for_pieces(size_, copy_grain, [&](Index first, Index end) {
        for (Index step = first; step < end; ++step) {
          const Index row = order[step];
          outer_[start + step] = static_cast<Real>(b[start + row] * (scales ? scales[row] : 1));
        }
      });
    }
    const auto outer = std::as_writable_bytes(std::span(outer_).first(b.size()));
    const auto inner = std::as_writable_bytes(std::span(inner_).first(b.size()));
    system_.triangles[0]->run(outer, inner);
    system_.triangles[1]->run(inner, outer);
  }

  /// Puts a solution into x, or adds it there, and returns max |x|.
  template <bool Adds>
  double deliver(const Real* solution, Real* x) const {
    const lu::Pivots& steps = system_.structure->steps;
    const Index* step_of = (system_.transposed ? steps.rows : steps.columns).data();
    const double* scales = system_.transposed ? system_.scales.data() : nullptr;
    return greatest(*system_.team, size_, [=](std::int64_t row) {
      const auto value = static_cast<Real>(solution[step_of[row]] * (scales ? scales[row] : 1));
      return std::abs(x[row] = Adds ? x[row] + value : value);
    });
  }

  /// Earlier columns are done with, so the first one's scratch is free for refinement.
  void finish_column(const Real* b, const Real* solution, Real* x) {
    const double x_norm = deliver<false>(solution, x);
    if (system_.judge == nullptr) return;
    const Stopwatch stopwatch;
    const auto measure = [&](double norm) {
      return system_.judge->residual(b, x, norm, inner_.data(), *system_.team);
    };
    const auto is_finite = [](Real value) { return std::isfinite(value); };
    lu::Residual residual = measure(x_norm);
    if (std::isinf(residual.backward_error)) {
      if (!std::all_of(b, b + size_, is_finite)) return;
      const Real* fault = std::find_if_not(x, x + size_, is_finite);
      if (fault != x + size_) verdict_.overflowed_row = fault - x;
    }
    // Half the bound leaves room for the rounding in whoever checks this answer.
    double before = std::numeric_limits<double>::infinity();
    for (int step = 1; step <= most_refinements && residual.backward_error > system_.bound / 2 &&
                       residual.backward_error < before / 2;
         ++step) {
      before = residual.backward_error;
      substitute(std::span(inner_).first(size_));
      residual = measure(deliver<true>(outer_.data(), x));
      verdict_.refinements = std::max(verdict_.refinements, step);
    }
    if (residual.backward_error >= verdict_.worst.backward_error) verdict_.worst = residual;
    verdict_.check_seconds += stopwatch.seconds();
  }

  const LuSystem& system_;
  Index size_;
  Buffer<Real> outer_;
  Buffer<Real> inner_;
  LuVerdict verdict_;
};

}  // namespace

LuVerdict solve_lu(const LuSystem& system, Precision precision, std::span<const std::byte> b,
                   std::span<std::byte> x) {
  return with_real(precision, [&]<class Real>(Real) {
    return Solve<Real>(system, b.size() / sizeof(Real)).run(as_reals<Real>(b), as_reals<Real>(x));
  });
}

}  // namespace sktune
