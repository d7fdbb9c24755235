#include "server/engine/general_handle.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "kernels/product/multiplier.h"
#include "server/engine/checks.h"
#include "server/engine/general_pattern.h"
#include "server/engine/iterate.h"
#include "server/engine/plan_run.h"
#include "sktune/error.h"

namespace sktune {
namespace {

void check_scaling(const ProductTask& task, Precision precision) {
  for (const double factor : {task.alpha, task.beta}) {
    if (std::isfinite(precision == Precision::f32 ? static_cast<float>(factor) : factor)) continue;
    throw Error(Code::invalid_argument, "BAD_OPTION",
                fmt::format("alpha and beta are finite in {}, not {}", name_of(precision), factor));
  }
}

void add_rates(product::Phases& phases, const MatrixSummary& matrix, const RunRequest& request) {
  if (phases.kernel_seconds == 0) return;
  const std::size_t bytes =
      (bytes_of(matrix.precision) * matrix.entries) +
      (sizeof(Index) * (matrix.entries + matrix.output_rows(request.use) + 1)) + request.b.size() +
      request.x.size();
  phases.gigaflops = 2e-9 * matrix.entries * request.use.rhs_count / phases.kernel_seconds;
  phases.gigabytes_per_second = 1e-9 * bytes / phases.kernel_seconds;
}

class GeneralHandle : public ChainHandle {
 public:
  /// A caller who names a storage gets it from the first product on.
  GeneralHandle(Services& services, Structure structure, product::Storage storage)
      : ChainHandle(services, std::move(structure)),
        runs_(storage == product::Storage::automatic ? Runs::perhaps_once : Runs::often) {}

  RunResult run(const RunRequest& request) override {
    if (request.iteration) check_square(summary().rows, summary().columns, "an iteration");
    check_request(summary(), request, Takes::tasks);
    return request.iteration ? iterate(services(), *this, general(), request) : multiply(request);
  }

 private:
  [[nodiscard]] GeneralPattern& general() const {
    return static_cast<GeneralPattern&>(*structure().factors.front());
  }

  RunResult multiply(const RunRequest& request) {
    const ProductTask task = request.product.value_or(ProductTask());
    check_scaling(task, summary().precision);
    const product::Product product{.count = static_cast<Index>(request.use.rhs_count),
                                   .x = request.b,
                                   .y = request.x,
                                   .alpha = task.alpha,
                                   .beta = request.initial.empty() ? 0 : task.beta,
                                   .initial = request.initial};
    const auto matrix = chain(false).steps.front().factor;
    const PlanRun run(matrix->bind(request.use, runs_), request.use.rhs_count);
    RunResult result;
    product::Phases* phases = task.times_phases ? &result.phases.emplace() : nullptr;
    {
      const auto admission = services().pacer.admit_solve();
      run.follow<product::Multiplier>(
          [&](const auto& own) { return own.multiply(product, phases); });
    }
    result.run_seconds = run.first_run_seconds();
    if (phases != nullptr) add_rates(*phases, summary(), request);
    if (request.measure_error || request.verify)
      assess(request, product, *matrix->values(request.use.transposed), result);
    result.plan = run.conclude();
    return result;
  }

  void assess(const RunRequest& request, product::Product product, const ValueArray& values,
              RunResult& result) const {
    const Pattern& pattern = general().oriented(request.use.transposed);
    Team& team = services().hardware.team;
    const double error = product::backward_error(pattern, values, product, team);
    result.backward_error = error;
    if (!request.verify) return;

    result.reference_difference =
        difference_from_reference(summary().precision, request.x, team, [&](auto y) {
          product.y = y;
          product::multiply_by_reference(pattern, values, product);
        });
    check_backward_error(error, product::backward_error_bound(pattern, summary().precision));
  }

  Runs runs_;
};

}  // namespace

std::shared_ptr<Handle> make_handle(Services& services, MatrixInput matrix,
                                    const GeneralOptions& options) {
  auto [pattern, order] = canonicalize(matrix);
  auto handle = std::make_shared<GeneralHandle>(
      services,
      ChainHandle::Structure::of(share_general(services, std::move(pattern), options),
                                 std::move(order), Part::whole, options.keep_plan),
      options.storage);
  if (matrix.values) handle->update_values(std::move(*matrix.values));
  return handle;
}

}  // namespace sktune
