#include "server/engine/triangle_handle.h"

#include <utility>

#include "kernels/triangular/reference.h"
#include "server/engine/chain_handle.h"
#include "server/engine/checks.h"
#include "server/engine/plan_run.h"
#include "server/engine/triangle.h"

namespace sktune {
namespace {

class TriangleHandle : public ChainHandle {
 public:
  using ChainHandle::ChainHandle;

  RunResult run(const RunRequest& request) override {
    check_request(summary(), request, Takes::nothing_more);
    const auto triangle = chain(false).steps.front().factor;
    const PlanRun run(triangle->bind(request.use, Runs::perhaps_once), request.use.rhs_count);
    {
      const auto admission = services().pacer.admit_solve();
      run.run(request.b, request.x);
    }
    RunResult result;
    result.run_seconds = run.first_run_seconds();
    if (request.measure_error || request.verify)
      assess(request, *triangle->values(request.use.transposed), result);
    result.plan = run.conclude();
    return result;
  }

 private:
  void assess(const RunRequest& request, const ValueArray& values, RunResult& result) const {
    const triangular::Sweep& sweep =
        static_cast<Triangle&>(*structure().factors.front()).sweep(request.use.transposed);
    Team& team = services().hardware.team;
    const double error = triangular::backward_error(sweep, values, request.b, request.x, team);
    result.backward_error = error;
    if (!request.verify) return;

    result.reference_difference = difference_from_reference(
        summary().precision, request.x, team,
        [&](auto x) { triangular::solve_by_reference(sweep, values, request.b, x); });
    check_backward_error(error, triangular::backward_error_bound(sweep, summary().precision));
  }
};

}  // namespace

std::shared_ptr<Handle> make_handle(Services& services, MatrixInput matrix,
                                    const TriangleOptions& options) {
  const Part taken = options.take_triangle ? options.part : Part::whole;
  auto [pattern, order] = canonicalize(matrix, taken);
  auto handle = std::make_shared<TriangleHandle>(
      services, ChainHandle::Structure::of(share_triangle(services, std::move(pattern), options),
                                           std::move(order), taken, options.keep_plan));
  if (matrix.values) handle->update_values(std::move(*matrix.values));
  return handle;
}

}  // namespace sktune
