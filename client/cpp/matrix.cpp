#include "client/cpp/messages.h"
#include "client/cpp/run.h"
#include "sktune/handle.h"

namespace sktune::client {
namespace {

template <class Real>
ProductResult multiply_with(RemoteMatrix& matrix, std::span<const Real> x, std::span<Real> y,
                            const ProductOptions& options, const CallOptions& call) {
  const auto [result, reply] =
      run(matrix, encode(options), x, y, {.sends_x = options.beta != 0}, Deadline(call));
  const v1::Phases& phases = reply.phases();
  return {result,
          phases.upload_seconds(),
          phases.kernel_seconds(),
          phases.download_seconds(),
          phases.gigaflops(),
          phases.gigabytes_per_second()};
}

template <class Real>
IterationResult iterate_with(RemoteMatrix& matrix, RemoteMatrix* preconditioner,
                             std::span<const Real> b, std::span<Real> x,
                             const IterationOptions& options, const CallOptions& call) {
  Extras extras{options.starts_from_x, preconditioner};
  if (options.on_residual) {
    extras.on_progress = [&](const v1::TaskProgress& progress) {
      for (const double residual : progress.residuals()) options.on_residual(residual);
    };
  }
  const auto [result, reply] = run(matrix, encode(options), b, x, extras, Deadline(call));
  if (!reply.has_iteration()) return {};
  const v1::IterationResult& outcome = reply.iteration();
  const Convergence convergence{static_cast<Ending>(outcome.ending() - v1::ENDING_CONVERGED),
                                outcome.iterations(), outcome.relative_residual()};
  return {result, convergence, static_cast<Location>(outcome.location()), outcome.shift()};
}

}  // namespace

RemoteMatrix* Matrix::preconditioner_in(const IterationOptions& options) {
  return options.preconditioner != nullptr ? options.preconditioner->matrix_.get() : nullptr;
}

ProductResult Matrix::multiply(std::span<const double> x, std::span<double> y,
                               const ProductOptions& options, const CallOptions& call) const {
  return multiply_with(*matrix(), x, y, options, call);
}

ProductResult Matrix::multiply(std::span<const float> x, std::span<float> y,
                               const ProductOptions& options, const CallOptions& call) const {
  return multiply_with(*matrix(), x, y, options, call);
}

IterationResult Matrix::solve(std::span<const double> b, std::span<double> x,
                              const IterationOptions& options, const CallOptions& call) const {
  return iterate_with(*matrix(), preconditioner_in(options), b, x, options, call);
}

IterationResult Matrix::solve(std::span<const float> b, std::span<float> x,
                              const IterationOptions& options, const CallOptions& call) const {
  return iterate_with(*matrix(), preconditioner_in(options), b, x, options, call);
}

}  // namespace sktune::client
