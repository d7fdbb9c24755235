#include "bench/iterate/problems.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <map>
#include <numeric>
#include <random>
#include <stdexcept>
#include <thread>

#include "kernels/product/reference.h"
#include "kernels/stopwatch.h"
#include "kernels/test_vectors.h"
#include "matrix/canonical.h"
#include "matrix/io/matrix_file.h"

namespace sktune::bench {
namespace {

using Point = std::array<int, 3>;

Sparse canonical(MatrixInput input) {
  auto [pattern, order] = canonicalize(input);
  return {std::make_shared<Pattern>(std::move(pattern)),
          std::make_shared<ValueArray>(
              arrange(std::move(input.values).value(), order, Precision::f64))};
}

/// The steps to a point's neighbours and to itself, in the order of their columns.
std::vector<Point> neighbours(int dimensions, bool has_corners) {
  std::vector<Point> steps;
  for (int code = 0; code < 27; ++code) {
    const Point step{(code / 9) - 1, (code / 3 % 3) - 1, (code % 3) - 1};
    const bool is_near = has_corners || std::ranges::count(step, 0) >= 2;
    if (is_near && (dimensions == 3 || step[0] == 0)) steps.push_back(step);
  }
  return steps;
}

/// Each point has `unknowns` rows. `value(row, column)` gives the entries.
template <class Value>
Sparse stencil(double points, int dimensions, bool has_corners, int unknowns, const Value& value) {
  const int side = std::max<int>(3, std::lround(std::pow(points, 1.0 / dimensions)));
  const Index rows = unknowns * side * side * (dimensions == 3 ? side : 1);
  const std::vector<Point> steps = neighbours(dimensions, has_corners);
  Pattern pattern{rows, rows, {0}, {}};
  Vector values;
  pattern.column_indices.reserve(rows * steps.size() * unknowns);
  values.reserve(pattern.column_indices.capacity());
  for (Index row = 0; row < rows; ++row) {
    const int point = row / unknowns;
    const Point here{point / side / side, point / side % side, point % side};
    for (const Point& step : steps) {
      const Point there{here[0] + step[0], here[1] + step[1], here[2] + step[2]};
      if (std::ranges::min(there) < 0 || std::ranges::max(there) >= side) continue;
      const Index first = unknowns * ((((there[0] * side) + there[1]) * side) + there[2]);
      for (Index column = first; column < first + unknowns; ++column) {
        pattern.column_indices.push_back(column);
        values.push_back(value(row, column));
      }
    }
    pattern.row_offsets.push_back(static_cast<Index>(values.size()));
  }
  return {std::make_shared<Pattern>(std::move(pattern)),
          std::make_shared<ValueArray>(std::move(values))};
}

Sparse box(double points, int unknowns) {
  return stencil(points, 3, true, unknowns,
                 [](std::uint64_t row, Index column) { return scrambled((row << 32) + column); });
}

/// `edge(random)` draws an entry, whose mirror image is one too.
template <class Edge>
Sparse graph(Index rows, std::int64_t edges, const Edge& edge) {
  std::mt19937_64 random(1);
  Buffer<Index> from;
  Buffer<Index> to;
  for (; edges > 0; --edges) {
    const auto [one, other] = edge(random);
    from.insert(from.end(), {one, other});
    to.insert(to.end(), {other, one});
  }
  Vector values = random_vector(static_cast<Index>(from.size()), 2);
  return canonical({Format::coo, rows, rows, std::move(from), std::move(to), std::move(values)});
}

/// R-MAT with the Graph500 quadrant odds and eight edges a vertex, numbered at random.
Sparse power_law(double vertices) {
  const int bits = static_cast<int>(std::lround(std::log2(vertices)));
  std::vector<Index> names(1 << bits);
  std::iota(names.begin(), names.end(), 0);
  std::ranges::shuffle(names, std::mt19937_64(3));
  return graph(1 << bits, std::int64_t{8} << bits, [&](std::mt19937_64& random) {
    Index from = 0;
    Index to = 0;
    for (std::uint64_t bit = 0, draws = 0; std::cmp_less(bit, bits); ++bit, draws /= 100) {
      if (bit % 8 == 0) draws = random();
      const auto percent = draws % 100;
      from = (2 * from) + (percent >= 76);
      to = (2 * to) + ((percent >= 57 && percent < 76) || percent >= 95);
    }
    return std::pair(names[from], names[to]);
  });
}

/// Rows of uneven length near the diagonal, as on an unstructured mesh in a good order.
Sparse scattered_band(double vertices) {
  const auto rows = static_cast<Index>(vertices);
  return graph(rows, std::int64_t{7} * rows, [&](std::mt19937_64& random) {
    const auto from = static_cast<Index>(random() % rows);
    return std::pair(from, static_cast<Index>((from + (random() % 2000)) % rows));
  });
}

const std::map<std::string, Sparse (*)(double)> generators{
    {"band", [](double scale) { return scattered_band(1e6 * scale); }},
    {"box3d_large", [](double scale) { return box(3.4e6 * scale, 1); }},
    {"grid2d", [](double scale) { return grid(4e6 * scale, 2); }},
    {"grid3d", [](double scale) { return grid(2.1e6 * scale, 3); }},
    {"power_law", [](double scale) { return power_law(1e6 * scale); }},
    {"solid3d", [](double scale) { return box(1.1e5 * scale, 3); }}};

}  // namespace

MatrixInput Sparse::input() const {
  return {Format::csr,          pattern->rows,           pattern->columns,
          pattern->row_offsets, pattern->column_indices, *values};
}

Sparse grid(double points, int dimensions, double wind) {
  return stencil(points, dimensions, false, 1, [&](Index row, Index column) {
    return row == column ? 2.0 * dimensions : column < row ? -1 - wind : -1 + wind;
  });
}

std::vector<std::string> product_names() {
  std::vector<std::string> names;
  for (const auto& generator : generators) names.push_back(generator.first);
  return names;
}

Sparse product_problem(const std::string& name, double scale) {
  return generators.contains(name) ? generators.at(name)(scale) : canonical(read_matrix(name));
}

Vector random_vector(Index size, int seed) {
  Vector vector(size);
  for (std::uint64_t place = std::uint64_t(seed) << 32; double& value : vector)
    value = scrambled(++place);
  return vector;
}

double time_product(const Sparse& matrix, const Vector& x, const Contender& contender, Team& team) {
  constexpr int batch = 10;
  const auto run_batch = [&] {
    for (int run = 0; run < batch; ++run) contender.start();
    contender.wait();
  };
  std::this_thread::sleep_for(std::chrono::milliseconds(20));  // Others' threads may be spinning.
  const int batches = static_cast<int>(std::clamp(0.2 / seconds_of(run_batch), 3.0, 51.0));
  const double seconds = median_seconds(batches, run_batch) / batch;
  Vector y = contender.result();
  const product::Product product{1, std::as_bytes(std::span(x)),
                                 std::as_writable_bytes(std::span(y))};
  if (product::backward_error(*matrix.pattern, *matrix.values, product, team) >
      product::backward_error_bound(*matrix.pattern, Precision::f64)) {
    throw std::runtime_error("a product is wrong");
  }
  return seconds;
}

}  // namespace sktune::bench
