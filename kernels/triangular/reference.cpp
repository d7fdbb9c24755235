#include "kernels/triangular/reference.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <optional>

#include "kernels/floating.h"
#include "sktune/error.h"

namespace sktune::triangular {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

template <class Real>
void substitute_column(const Sweep& sweep, LevelRange levels, const Real* values, const Real* b,
                       Real* x) {
  const bool every_row = levels == sweep.all_levels();
  const Index* columns = sweep.pattern().column_indices.data();
  for (Index step = 0; step < sweep.rows(); ++step) {
    const Index row = sweep.row_at(step);
    if (!every_row && !levels.contains(sweep.level(row))) continue;
    const EntryRange range = sweep.dependencies(row);
    Real sum = b[row];
    for (Index rank = 0; rank < range.size(); ++rank) {
      const Index entry = sweep.entry_at(range, rank);
      sum -= values[entry] * x[columns[entry]];
    }
    const Index pivot = sweep.pivot(row);
    x[row] = pivot == Sweep::no_entry ? sum : sum / values[pivot];
  }
}

template <class Real>
bool has_finite_inputs(const Sweep& sweep, Index row, const Real* b, const Real* x) {
  const EntryRange range = sweep.dependencies(row);
  for (Index entry = range.first; entry < range.end; ++entry) {
    if (!std::isfinite(x[sweep.column(entry)])) return false;
  }
  return std::isfinite(b[row]);
}

template <class Real>
double row_error(const Sweep& sweep, Index row, const Real* values, const Real* b, const Real* x) {
  if (!has_finite_inputs(sweep, row, b, x)) return 0;
  if (!std::isfinite(x[row])) return infinity;
  // The wider type keeps this sum's own rounding, and its overflow, out of the measure.
  using Wide = long double;
  constexpr Wide tiny = std::numeric_limits<Real>::min();
  Wide residual = b[row];
  Wide scale = std::abs(residual) + tiny;
  const auto add = [&](Wide coefficient, Wide unknown) {
    residual -= coefficient * unknown;
    scale += std::abs(coefficient) * (std::abs(unknown) + tiny);
  };
  const EntryRange range = sweep.dependencies(row);
  for (Index entry = range.first; entry < range.end; ++entry) {
    add(values[entry], x[sweep.column(entry)]);
  }
  const Index pivot = sweep.pivot(row);
  add(pivot == Sweep::no_entry ? 1 : values[pivot], x[row]);
  return static_cast<double>(std::abs(residual) / scale);
}

/// A quick look at some rows, which misses no fault. It may doubt a diagonal that is to be ignored.
template <class Real>
bool looks_sound(const Sweep& sweep, Index first, Index end, const Real* values) {
  const Buffer<Index>& offsets = sweep.pattern().row_offsets;
  const auto is_doubtful = [](Real value) { return !std::isfinite(value); };
  auto doubts = std::count_if(values + offsets[first], values + offsets[end], is_doubtful);
  for (Index row = first; !sweep.unit_diagonal() && row < end; ++row) {
    const Index pivot = sweep.pivot(row);
    if (pivot == Sweep::no_entry || values[pivot] == 0) ++doubts;
  }
  return doubts == 0;
}

template <class Real>
std::optional<Error> fault_in(const Sweep& sweep, Index row, const Real* values) {
  const auto not_finite = [&](Index entry) {
    return Error(Code::invalid_argument, "NOT_FINITE",
                 sizeof(Real) == sizeof(float)
                     ? "the value is NaN, infinite or too large for single precision"
                     : "the value is NaN or infinite",
                 {row, sweep.column(entry)});
  };
  const EntryRange range = sweep.dependencies(row);
  for (Index entry = range.first; entry < range.end; ++entry) {
    if (!std::isfinite(values[entry])) return not_finite(entry);
  }
  if (sweep.unit_diagonal()) return std::nullopt;
  const Index pivot = sweep.pivot(row);
  if (pivot == Sweep::no_entry) {
    return Error(Code::invalid_argument, "MISSING_DIAGONAL",
                 "no diagonal entry is stored, so the triangle is singular; if ones are meant, ask "
                 "for a unit diagonal",
                 {row});
  }
  if (values[pivot] == 0) {
    return Error(Code::invalid_argument, "ZERO_PIVOT",
                 "the diagonal entry is zero, so the triangle is singular", {row});
  }
  if (!std::isfinite(values[pivot])) return not_finite(pivot);
  return std::nullopt;
}

}  // namespace

void substitute(const Sweep& sweep, LevelRange levels, const ValueArray& values,
                std::span<const std::byte> b, std::span<std::byte> x) {
  std::visit(
      [&]<class Real>(const Buffer<Real>& reals) {
        for (std::size_t start = 0; start < b.size() / sizeof(Real); start += sweep.rows()) {
          substitute_column(sweep, levels, reals.data(), &as_reals<Real>(b)[start],
                            &as_reals<Real>(x)[start]);
        }
      },
      values);
}

void solve_by_reference(const Sweep& sweep, const ValueArray& values, std::span<const std::byte> b,
                        std::span<std::byte> x) {
  if (stays_finite([&] { substitute(sweep, sweep.all_levels(), values, b, x); })) return;
  std::visit(
      [&]<class Real>(const Buffer<Real>&) {
        for (std::size_t start = 0; start < b.size() / sizeof(Real); start += sweep.rows()) {
          const Real* input = &as_reals<Real>(b)[start];
          const Real* output = &as_reals<Real>(x)[start];
          for (Index step = 0; step < sweep.rows(); ++step) {
            const Index row = sweep.row_at(step);
            if (!std::isfinite(output[row]) && has_finite_inputs(sweep, row, input, output)) {
              throw Error(Code::out_of_range, "OVERFLOW",
                          "the solution overflows: the triangle is too close to singular for this "
                          "right-hand side and precision",
                          {row});
            }
          }
        }
      },
      values);
}

void check_values(const Sweep& sweep, const ValueArray& values, Team& team) {
  std::visit(
      [&](const auto& reals) {
        std::atomic<bool> is_sound = true;
        team.for_pieces(sweep.rows(), std::max(sweep.rows() / 256, 1024),
                        [&](Index first, Index end) {
                          if (!looks_sound(sweep, first, end, reals.data())) is_sound = false;
                        });
        for (Index row = 0; !is_sound && row < sweep.rows(); ++row) {
          if (const auto fault = fault_in(sweep, row, reals.data())) throw Error(*fault);
        }
      },
      values);
}

double backward_error(const Sweep& sweep, const ValueArray& values, std::span<const std::byte> b,
                      std::span<const std::byte> x, Team& team) {
  return std::visit(
      [&]<class Real>(const Buffer<Real>& reals) {
        return greatest(team, std::ssize(as_reals<Real>(b)), [&](std::int64_t item) {
          const auto row = static_cast<Index>(item % sweep.rows());
          return row_error(sweep, row, reals.data(), &as_reals<Real>(b)[item - row],
                           &as_reals<Real>(x)[item - row]);
        });
      },
      values);
}

double backward_error_bound(const Sweep& sweep, Precision precision) {
  Index longest = 0;
  for (Index row = 0; row < sweep.rows(); ++row) {
    longest = std::max(longest, sweep.dependencies(row).size() + 1);
  }
  return precision == Precision::f32
             ? std::max(1e-5, longest * double{std::numeric_limits<float>::epsilon()})
             : std::max(1e-14, longest * std::numeric_limits<double>::epsilon());
}

}  // namespace sktune::triangular
