// The loop that a user would write.
#include "bench/solve/system.h"
#include "kernels/floating.h"

namespace sktune::bench {
namespace {

template <bool Upper, class Real>
void substitute(const Pattern& pattern, const Real* values, const Real* b, Real* x) {
  const Index* offsets = pattern.row_offsets.data();
  const Index* columns = pattern.column_indices.data();
  for (Index step = 0; step < pattern.rows; ++step) {
    const Index row = Upper ? pattern.rows - 1 - step : step;
    const Index diagonal = Upper ? offsets[row] : offsets[row + 1] - 1;
    Real sum = b[row];
    // The freshest unknown comes last, in either direction.
    if constexpr (Upper) {
      for (Index entry = offsets[row + 1] - 1; entry > diagonal; --entry) {
        sum -= values[entry] * x[columns[entry]];
      }
    } else {
      for (Index entry = offsets[row]; entry < diagonal; ++entry) {
        sum -= values[entry] * x[columns[entry]];
      }
    }
    x[row] = sum / values[diagonal];
  }
}

}  // namespace

void time_serial(const System& system, Figures& figures) {
  Buffer<std::byte> x(system.b.size());
  std::visit(
      [&]<class Real>(const Buffer<Real>& values) {
        const auto loop =
            system.sweep->backward() ? substitute<true, Real> : substitute<false, Real>;
        const auto solve = [&] {
          const auto b = as_reals<Real>(std::span(system.b));
          for (std::size_t start = 0; start < b.size(); start += system.pattern().rows) {
            loop(system.pattern(), values.data(), &b[start], &as_reals<Real>(std::span(x))[start]);
          }
        };
        figures["serial"] = system.time("the serial loop", solve, [&] { return std::span(x); });
      },
      *system.values);
}

}  // namespace sktune::bench
