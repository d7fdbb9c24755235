#include "kernels/tridiagonal/solve_problem.h"

#include "kernels/tridiagonal/reference.h"
#include "kernels/tridiagonal/solve_operation.h"
#include "kernels/vector_problem.h"

namespace sktune::tridiagonal {
namespace {

/// Well-conditioned values. For pivoting, about half of the pairs of rows have their large entries
/// off the diagonal.
template <class Real>
ValueArray test_values(const Context& context) {
  const Shape& shape = context.shape;
  const std::int64_t size = shape.size();
  Buffer<Real> values(3 * size);
  context.hardware->team.for_pieces(size, 1 << 14, [&](Index first, Index end) {
    for (Index place = first; place < end; ++place) {
      const Index row = shape.row_at(place);
      const bool is_crossed = context.pivots && (row | 1) < shape.rows &&
                              scrambled(~(place - (row % 2 * shape.row_step()))) < 0;
      const int large = is_crossed ? 2 - (row % 2 * 2) : 1;
      for (int entry = 0; entry < 3; ++entry) {
        const std::int64_t index = (entry * size) + place;
        values[index] = scrambled(index) * (entry == large ? 2 : 0.3);
      }
    }
  });
  return values;
}

}  // namespace

std::unique_ptr<Problem> make_problem(const Context& context, Index columns) {
  const SolveOperation operation(context);
  const auto rows = static_cast<Index>(context.shape.size());
  const auto values = std::make_shared<const ValueArray>(
      with_real(context.precision, [&]<class Real>(Real) { return test_values<Real>(context); }));
  return sktune::make_problem({
      .hardware = context.hardware,
      .precision = context.precision,
      .shape = {rows, rows, columns},
      .spaces = operation.spaces(columns),
      .reference =
          [=](auto b, auto x) {
            solve_by_reference({context.shape, values.get()}, b, x, context.hardware->team);
          },
      .prepare = [=](const Plan& plan) -> Attempt {
        const std::shared_ptr<Runner> runner = operation.schedule(plan)->bind(values);
        return [runner](Operands operands, Location location) {
          return static_cast<const Solver&>(*runner).attempt(std::move(operands), location, {});
        };
      },
  });
}

}  // namespace sktune::tridiagonal
