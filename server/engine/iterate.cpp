#include "server/engine/iterate.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "kernels/product/reference.h"
#include "kernels/stopwatch.h"
#include "server/engine/plan_group.h"
#include "server/solvers/krylov.h"
#include "sktune/error.h"

namespace sktune {
namespace {

/// A, and then the steps of the preconditioner.
Chain steps_of(const ChainHandle& matrix, const RunRequest& request) {
  Chain chain = matrix.chain(request.use.transposed);
  const Handle* given = request.iteration->preconditioner.get();
  if (given == nullptr) return chain;
  const auto* preconditioner = dynamic_cast<const ChainHandle*>(given);
  if (preconditioner == nullptr) {
    throw Error(Code::invalid_argument, "WRONG_HANDLE",
                fmt::format("a handle for {} can't precondition", given->summary().operation));
  }
  const MatrixSummary& own = matrix.summary();
  const MatrixSummary& other = given->summary();
  if (other.rows != own.rows || other.columns != own.rows || other.precision != own.precision) {
    throw Error(Code::invalid_argument, "BAD_SHAPE",
                fmt::format("the preconditioner is {} x {} in {}, but the matrix has {} rows in {}",
                            other.rows, other.columns, name_of(other.precision), own.rows,
                            name_of(own.precision)));
  }
  const Chain inverse = preconditioner->chain(request.use.transposed);
  std::ranges::copy(inverse.steps, std::back_inserter(chain.steps));
  chain.shift = inverse.shift;
  chain.spans_devices = &preconditioner->services() != &matrix.services();
  return chain;
}

/// Compares one product, one preconditioning and the vector work that goes with them.
Location faster_location(const Chain& chain, double vector_bytes, const IterationSettings& settings,
                         const Hardware& hardware) {
  if (!hardware.gpu || !hardware.gpu->info().is_gpu) return Location::host;
  constexpr double thread_byte_seconds = 0.06e-9;
  constexpr double gpu_byte_seconds = 0.0005e-9;
  constexpr double gpu_pass_seconds = 8e-6;
  const double passes =
      settings.method == IterativeMethod::gmres ? 2 + (settings.restart / 2.0) : 4;
  const double pass_bytes = 3.5 * vector_bytes;
  const double threads = std::clamp<double>(vector_bytes / 65536, 1, hardware.team.size());
  double host_seconds = passes * pass_bytes * thread_byte_seconds / threads;
  double device_seconds = passes * (gpu_pass_seconds + (pass_bytes * gpu_byte_seconds));
  for (const auto& [factor, transposed] : chain.steps) {
    const auto outlook = factor->outlook(transposed);
    host_seconds += outlook->host_seconds;
    device_seconds += outlook->device_seconds;
  }
  return device_seconds < host_seconds ? Location::device : Location::host;
}

/// The chain's operations, bound to their plans for one side.
class Placement {
 public:
  Placement(const Chain& chain, Location location, Hardware& hardware)
      : chain_(&chain), location_(location), hardware_(&hardware) {
    for (const auto& [factor, transposed] : chain.steps) {
      if (location == Location::host) {
        on_host_.emplace_back(factor->bind({transposed}, Runs::often), 1, IfBusy::wait);
      } else if (!on_device_.emplace_back(factor->bind_resident(transposed)).stage) {
        refuse_plan("only the CPU is accurate with these values");
      }
    }
  }

  [[nodiscard]] std::unique_ptr<vectors::Space> make_space(vectors::Dimensions dimensions) const {
    if (location_ == Location::host) {
      std::vector<const Runner*> runners;
      for (const PlanRun& run : on_host_) runners.push_back(&run);
      return make_host_space(hardware_->team, dimensions, std::move(runners));
    }
    std::vector<const Stage*> stages;
    for (const auto& binding : on_device_) stages.push_back(binding.stage.get());
    return make_device_space(*hardware_->gpu, dimensions, std::move(stages));
  }

  /// See `PlanRun::conclude`.
  [[nodiscard]] PlanStatus conclude() const {
    if (location_ == Location::host) return conclude_all(on_host_);
    std::vector<PlanStatus> plans;
    for (const auto& [factor, transposed] : chain_->steps) {
      const PlanStatus& own = plans.emplace_back(on_device_[plans.size()].outlook->status);
      if (own.source == PlanSource::estimated) factor->slot({transposed}).want_tuning();
    }
    return combine(plans);
  }

 private:
  const Chain* chain_;
  Location location_;
  Hardware* hardware_;
  std::vector<PlanRun> on_host_;
  std::vector<Operator::ResidentBinding> on_device_;
};

void include(Convergence& all, const Convergence& one) {
  if (all.ending == Ending::converged) all.ending = one.ending;
  all.iterations = std::max(all.iterations, one.iterations);
  all.relative_residual = std::max(all.relative_residual, one.relative_residual);
}

RunResult iterate_at(Location location, Services& services, const Chain& chain,
                     const MatrixSummary& matrix, const RunRequest& request) {
  const IterationTask& task = *request.iteration;
  const Placement placement(chain, location, services.hardware);
  const krylov::SpaceMaker make_space = std::bind_front(&Placement::make_space, &placement);
  IterationResult outcome{{}, location, chain.shift};
  RunResult result;

  // A slow watcher must not hold up tuning, which in turn would hold up everyone.
  auto admission = services.pacer.admit_solve();
  const krylov::Watcher watch = [&](std::span<const double> residuals) {
    admission.unlock();
    if (task.watch) task.watch(residuals);
    admission = services.pacer.admit_solve();
  };
  const std::size_t bytes = matrix.rows * bytes_of(matrix.precision);
  const Stopwatch stopwatch;
  for (std::size_t start = 0; start < request.b.size(); start += bytes) {
    const krylov::System system{.precision = matrix.precision,
                                .b = request.b.subspan(start, bytes),
                                .initial = request.initial.empty()
                                               ? request.initial
                                               : request.initial.subspan(start, bytes),
                                .x = request.x.subspan(start, bytes),
                                .preconditioner_maps = static_cast<int>(chain.steps.size()) - 1};
    include(outcome.convergence,
            krylov::solve(system, task.settings, services.hardware.team, make_space, watch));
  }
  result.run_seconds = stopwatch.seconds();
  result.iteration = outcome;
  result.plan = placement.conclude();
  return result;
}

RunResult iterate_anywhere(Services& services, const Chain& chain, const MatrixSummary& matrix,
                           const RunRequest& request) {
  const IterationTask& task = *request.iteration;
  if (task.location == Location::device && !services.hardware.gpu) {
    throw Error(Code::failed_precondition, "NO_SUCH_DEVICE", "this server uses no OpenCL device");
  }
  const auto vector_bytes = static_cast<double>(matrix.rows * bytes_of(matrix.precision));
  const Location location =
      task.location ? *task.location
                    : faster_location(chain, vector_bytes, task.settings, services.hardware);
  if (location == Location::device && !chain.spans_devices) {
    try {
      return iterate_at(location, services, chain, matrix, request);
    } catch (const Error& error) {
      if (error.reason() != "DEVICE_FAULT" && error.reason() != "BAD_PLAN") throw;
      spdlog::warn("The CPU stands in for the GPU: {}", error.what());
    }
  }
  return iterate_at(Location::host, services, chain, matrix, request);
}

void assess(const Pattern& pattern, const ValueArray& values, const RunRequest& request,
            RunResult& result) {
  product::Residual worst;
  const std::size_t bytes = request.b.size() / std::max<std::size_t>(request.use.rhs_count, 1);
  for (std::size_t start = 0; start < request.b.size(); start += bytes) {
    const auto own = product::measure_residual(pattern, values, request.b.subspan(start, bytes),
                                               request.x.subspan(start, bytes));
    worst = {std::max(worst.backward_error, own.backward_error),
             std::max(worst.relative_norm, own.relative_norm),
             std::max(worst.rounding, own.rounding)};
  }
  result.backward_error = worst.backward_error;
  if (!request.verify) return;
  const double reported = result.iteration->convergence.relative_residual;
  result.reference_difference = std::abs(worst.relative_norm - reported);
  if (result.reference_difference <= worst.rounding) return;
  throw Error(Code::internal, "VERIFY_FAILED",
              fmt::format("the relative residual is {:.2e}, but the iteration found {:.2e}",
                          worst.relative_norm, reported));
}

}  // namespace

RunResult iterate(Services& services, const ChainHandle& matrix, GeneralPattern& pattern,
                  const RunRequest& request) {
  krylov::check_settings(request.iteration->settings);
  const Chain chain = steps_of(matrix, request);
  RunResult result = iterate_anywhere(services, chain, matrix.summary(), request);
  if (request.measure_error || request.verify) {
    const bool transposed = request.use.transposed;
    assess(pattern.oriented(transposed), *chain.steps.front().factor->values(transposed), request,
           result);
  }
  return result;
}

}  // namespace sktune
