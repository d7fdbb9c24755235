#include "kernels/lu/condition.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>
#include <ranges>

#include "kernels/floating.h"

namespace sktune::lu {
namespace {

/// Forwards through the panels of one side, and then backwards through those of the other.
template <class Real>
void substitute(const Supernodes& supernodes, const Real* panels, int side, double* x) {
  // `visit(entry, index)` is called for what lies beyond a pivot in L's column or in U's row.
  const auto beyond = [&](const Node& node, Index pivot, int of, const auto& visit) {
    const Panel& panel = node.panels[of];
    const Index stride = of == lower_side ? 1 : node.panels[lower_side].height;
    for (Index next = pivot + 1; next < node.width; ++next) {
      visit(panels[node.pivot_place(pivot) + ((next - pivot) * stride)], node.first + next);
    }
    const Real* column = panels + panel.first_place + (pivot * panel.height);
    const std::span indices = supernodes.indices_of(panel);
    for (Index row = node.block_rows(of); row < panel.height; ++row)
      visit(column[row], indices[row]);
  };
  for (const Node& node : supernodes.nodes) {
    for (Index pivot = 0; pivot < node.width; ++pivot) {
      if (side == upper_side) x[node.first + pivot] /= panels[node.pivot_place(pivot)];
      const double solved = x[node.first + pivot];
      beyond(node, pivot, side, [&](double entry, Index index) { x[index] -= entry * solved; });
    }
  }
  for (const Node& node : std::views::reverse(supernodes.nodes)) {
    for (Index pivot = node.width; pivot-- > 0;) {
      double sum = x[node.first + pivot];
      beyond(node, pivot, 1 - side, [&](double entry, Index index) { sum -= entry * x[index]; });
      x[node.first + pivot] = side == lower_side ? sum / panels[node.pivot_place(pivot)] : sum;
    }
  }
}

double sum_of_sizes(std::span<const double> x) {
  const double sum = std::accumulate(
      x.begin(), x.end(), 0.0, [](double so_far, double item) { return so_far + std::abs(item); });
  return std::isnan(sum) ? std::numeric_limits<double>::infinity() : sum;
}

}  // namespace

PivotSizes invert_pivots(const Structure& structure, ValueArray& panels, const ScaledMatrix& matrix,
                         Team& team) {
  PivotSizes sizes;
  std::mutex mutex;
  const auto measure = [&]<class Real>(Buffer<Real>& reals) {
    Real* const reciprocals =
        std::ranges::copy(std::array{-1, 0, 1}, &reals[structure.derived_place()]).out;
    team.for_pieces(structure.size(), 8192, [&](Index first, Index end) {
      constexpr Real tiny = std::numeric_limits<Real>::min();
      PivotSizes piece;
      for (Index step = first; step < end; ++step) {
        const Real pivot = reals[structure.pivot_places[step]];
        const Real reciprocal = std::abs(reciprocals[step] = 1 / pivot);
        const double size = reciprocal >= tiny && reciprocal <= 1 / tiny ? std::abs(pivot) : 0;
        if (size < piece.least) {
          piece.least = size;
          piece.least_step = step;
        }
        piece.greatest_reciprocal = std::max(
            piece.greatest_reciprocal, reciprocal * matrix.scales[structure.pivots.rows[step]]);
      }
      const std::scoped_lock lock(mutex);
      piece.greatest_reciprocal = sizes.greatest_reciprocal =
          std::max(sizes.greatest_reciprocal, piece.greatest_reciprocal);
      if (std::tie(piece.least, piece.least_step) < std::tie(sizes.least, sizes.least_step))
        sizes = piece;
    });
  };
  std::visit(measure, panels);
  return sizes;
}

void substitute(const Supernodes& supernodes, const ValueArray& panels, bool transposed,
                std::span<double> x) {
  std::visit(
      [&](const auto& reals) {
        substitute(supernodes, reals.data(), transposed ? upper_side : lower_side, x.data());
      },
      panels);
}

// Hager's climb over the unit ball, with Higham's extra vector. Permutations change no norm.
double estimate_condition(const Structure& structure, const ValueArray& panels,
                          const ScaledMatrix& matrix) {
  constexpr int most_steps = 4;
  const Index size = structure.size();
  if (size == 0) return 1;
  std::vector<double> x(size, 1.0 / size);
  const auto apply_inverse = [&](bool transposed) {
    if (transposed) substitute(structure, panels, true, x);
    for (Index step = 0; step < size; ++step) x[step] *= matrix.scales[structure.pivots.rows[step]];
    if (!transposed) substitute(structure, panels, false, x);
    return sum_of_sizes(x);
  };
  double norm = apply_inverse(false);
  for (Index step = 0, column = -1; step < most_steps; ++step) {
    for (double& item : x) item = std::copysign(1.0, item);
    apply_inverse(true);
    const auto steepest = static_cast<Index>(
        std::ranges::max_element(x, {}, [](double item) { return std::abs(item); }) - x.begin());
    if (std::exchange(column, steepest) == steepest) break;
    std::ranges::fill(x, 0);
    x[column] = 1;
    const double before = norm;
    norm = std::max(norm, apply_inverse(false));
    if (norm < 1.1 * before) break;
  }
  for (Index step = 0; step < size; ++step)
    x[step] = (step % 2 == 0 ? 1 : -1) * (1 + (1.0 * step / size));
  const double given = sum_of_sizes(x);
  norm = std::max(norm, apply_inverse(false) / given);

  std::ranges::fill(x, 0);
  std::visit(
      [&](const auto& values) {
        for (Index entry = 0; entry < matrix.pattern->entries(); ++entry) {
          x[matrix.pattern->column_indices[entry]] += std::abs(values[entry]);
        }
      },
      matrix.values);
  return norm * std::ranges::max(x);
}

double pivot_growth(const Structure& structure, const ValueArray& panels,
                    const ScaledMatrix& matrix, Team& team) {
  const Buffer<Index>& places = *structure.factors[upper_side].places;
  if (places.empty()) return 1;
  return std::visit(
      [&]<class Real>(const Buffer<Real>& reals) {
        const auto& inputs = std::get<Buffer<Real>>(matrix.inputs);
        return greatest(team, std::ssize(places),
                        [&](auto item) { return std::abs(reals[places[item]]); }) /
               greatest(team, std::ssize(inputs),
                        [&](auto item) { return std::abs(inputs[item]); });
      },
      panels);
}

}  // namespace sktune::lu
