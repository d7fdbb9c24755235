// The driver that all methods share. A method runs in cycles, and only the true residual that is
// computed between them decides: a recurrence's own residual drifts away from it.
#include "server/solvers/krylov.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/floating.h"
#include "server/solvers/krylov_method.h"
#include "sktune/error.h"

namespace sktune::krylov {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
/// So many cycles in a row that bring no better x end the solve.
constexpr int max_fruitless_cycles = 3;
/// More than the driver and any method use, apart from GMRES's columns.
constexpr int few_scalars = 32;

template <class Real>
double checked_size(std::span<const Real> vector, const char* name, Team& team) {
  const double size = greatest(team, std::ssize(vector), [&](std::int64_t row) {
    return std::isnan(vector[row]) ? infinity : std::abs(vector[row]);
  });
  if (size < infinity) return size;
  const auto fault = std::ranges::find_if(vector, [](Real value) { return !std::isfinite(value); });
  throw Error(Code::invalid_argument, "NOT_FINITE", fmt::format("{} is NaN or infinite", name),
              {fault - vector.begin()});
}

/// A power of two that brings b near 1, so that no sum of squares overflows or vanishes. 0 if b is.
double scale_of(const System& system, Team& team) {
  return with_real(system.precision, [&]<class Real>(Real) {
    constexpr int widest = std::numeric_limits<Real>::max_exponent - 2;
    checked_size(as_reals<Real>(system.initial), "the initial guess", team);
    const double size = checked_size(as_reals<Real>(system.b), "the right-hand side", team);
    return size == 0 ? 0 : std::ldexp(1.0, std::clamp(-std::ilogb(size), -widest, widest));
  });
}

/// Iterations that are queued past the goal are wasted, so bursts shrink as it comes near. They
/// depend on the residuals alone, which keeps the answer's bits the same from run to run.
int next_burst(std::int64_t done, double first_residual, double residual, double goal) {
  double burst = std::min<double>(done + 1, max_burst);
  if (residual < first_residual && goal > 0) {
    const double left = done * std::log(residual / goal) / std::log(first_residual / residual);
    burst = std::clamp(left / 2, 1.0, burst);
  }
  return static_cast<int>(burst);
}

std::unique_ptr<Iteration> make_iteration(Workspace& work, const IterationSettings& settings) {
  if (settings.method == IterativeMethod::cg) return make_cg(work);
  if (settings.method == IterativeMethod::bicgstab) return make_bicgstab(work);
  return make_gmres(work, settings.restart);
}

class Driver {
 public:
  Driver(const System& system, const IterationSettings& settings, vectors::Space& space,
         const Watcher& watch)
      : system_(system), settings_(settings), space_(space), watch_(watch) {}

  Convergence solve(double scale) {
    double residual = load(scale);
    double best_residual = infinity;
    Ending ending = Ending::stagnation;
    for (int fruitless = 0; !(residual <= goal_); residual = true_residual()) {
      fruitless = residual < best_residual * (1 - 1e-6) ? 0 : fruitless + 1;
      if (residual < best_residual) {
        space_.pass({{best_, work_.x}}, {});
        best_residual = residual;
      }
      if (!std::isfinite(residual)) {
        ending = Ending::breakdown;
      } else if (iterations_ == settings_.max_iterations) {
        ending = Ending::iteration_limit;
      } else if (fruitless < max_fruitless_cycles) {
        ending = run_cycle(residual);
        continue;
      }
      if (best_residual == infinity) {
        throw Error(Code::out_of_range, "OVERFLOW", "the initial guess's residual overflows");
      }
      return store(best_, {ending, iterations_, best_residual / b_norm_});
    }
    return store(work_.x, {Ending::converged, iterations_, residual / b_norm_});
  }

 private:
  /// Returns the first residual.
  double load(double scale) {
    space_.set(scale_, {scale});
    space_.load(b_, system_.b);
    space_.pass({{b_, scale_ * b_}}, {norm(norm_, b_)});
    b_norm_ = space_.get(norm_, 1).front();
    const double tolerance =
        settings_.relative_tolerance.value_or(system_.precision == Precision::f32 ? 1e-5 : 1e-8);
    goal_ = std::max(tolerance * b_norm_, settings_.absolute_tolerance * scale);
    // The space and this driver must agree on whether the goal is reached.
    goal_ = with_real(system_.precision, [&]<class Real>(Real) -> double {
      return static_cast<Real>(std::min<double>(goal_, std::numeric_limits<Real>::max()));
    });
    space_.set(vectors::threshold, {goal_});
    if (system_.initial.empty()) {
      space_.pass({{work_.x, {}}, {work_.r, b_}}, {});
      return b_norm_;
    }
    space_.load(work_.x, system_.initial);
    space_.pass({{work_.x, scale_ * work_.x}}, {});
    return true_residual();
  }

  Convergence store(Vector x, Convergence convergence) {
    space_.pass({{x, x / scale_}}, {});
    space_.store(x, system_.x);
    return convergence;
  }

  double true_residual() {
    space_.set(vectors::stopped, {0});
    work_.multiply(work_.x, work_.r);
    space_.pass({{work_.r, b_ - vectors::one * work_.r}}, {norm(norm_, work_.r)});
    return space_.get(norm_, 1).front();
  }

  /// Returns what to report if it turns out that cycles help no more.
  Ending run_cycle(double first_residual) {
    iteration_->start(first_residual);
    const std::int64_t first = iterations_;
    double residual = first_residual;
    Burst burst;
    while (!burst.ends_cycle && iterations_ < settings_.max_iterations) {
      const auto count =
          std::min<std::int64_t>(next_burst(iterations_ - first, first_residual, residual, goal_),
                                 settings_.max_iterations - iterations_);
      burst = iteration_->advance(static_cast<int>(count), goal_);
      iterations_ += std::ssize(burst.residuals);
      if (!burst.residuals.empty()) residual = burst.residuals.back();
      for (double& each : burst.residuals) each /= b_norm_;
      watch_(burst.residuals);
    }
    space_.set(vectors::stopped, {0});
    iteration_->finish(iterations_ == settings_.max_iterations);
    return burst.broke_down ? Ending::breakdown : Ending::stagnation;
  }

  const System& system_;
  const IterationSettings& settings_;
  vectors::Space& space_;
  const Watcher& watch_;
  Workspace work_{space_, system_.preconditioner_maps};
  std::unique_ptr<Iteration> iteration_ = make_iteration(work_, settings_);
  Vector b_ = space_.add_vector();
  Vector best_ = space_.add_vector();
  Scalar scale_ = work_.add_scalars();
  Scalar norm_ = work_.add_scalars();
  double b_norm_ = 0;
  double goal_ = 0;
  std::int64_t iterations_ = 0;
};

}  // namespace

void check_settings(const IterationSettings& settings) {
  const auto require = [](bool holds, const std::string& rule, auto value) {
    if (holds) return;
    throw Error(Code::invalid_argument, "BAD_OPTION", fmt::format("{}, not {}", rule, value));
  };
  for (const double tolerance :
       {settings.relative_tolerance.value_or(0), settings.absolute_tolerance}) {
    require(tolerance >= 0 && tolerance < infinity, "a tolerance is finite and at least 0",
            tolerance);
  }
  require(settings.max_iterations >= 0, "the iteration limit is at least 0",
          settings.max_iterations);
  require(settings.restart >= 1 && settings.restart <= max_restart,
          fmt::format("GMRES restarts after 1 to {} iterations", max_restart), settings.restart);
}

Convergence solve(const System& system, const IterationSettings& settings, Team& team,
                  const SpaceMaker& make_space, const Watcher& watch) {
  const double scale = scale_of(system, team);
  if (scale == 0) {
    std::ranges::fill(system.x, std::byte{0});
    return {};
  }
  const auto space =
      make_space({static_cast<Index>(system.b.size() / bytes_of(system.precision)),
                  system.precision, few_scalars + (max_burst * (settings.restart + 1))});
  const Convergence convergence = Driver(system, settings, *space, watch).solve(scale);
  if (scale >= 1) return convergence;
  with_real(system.precision, [&]<class Real>(Real) {
    const auto x = as_reals<Real>(system.x);
    if (greatest(team, std::ssize(x), [&](auto row) { return std::isinf(x[row]); }) == 0) return;
    throw Error(
        Code::out_of_range, "OVERFLOW", "the solution is too large for this precision",
        {std::ranges::find_if(x, [](Real value) { return std::isinf(value); }) - x.begin()});
  });
  return convergence;
}

}  // namespace sktune::krylov
