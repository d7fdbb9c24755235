#include "bench/search/graphs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "matrix/canonical.h"
#include "matrix/io/matrix_file.h"
#include "sktune/error.h"

namespace sktune::bench {
namespace {

/// SplitMix64's output function: random bits for any counter, on any thread.
std::uint64_t mixed(std::uint64_t counter) {
  std::uint64_t bits = (counter + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

Buffer<Index> shuffled(Index count) {
  Buffer<Index> names(count);
  std::iota(names.begin(), names.end(), 0);
  for (Index place = count - 1; place > 0; --place) {
    std::swap(names[place], names[mixed(~std::uint64_t(place)) % (place + 1)]);
  }
  return names;
}

using Edge = std::array<Index, 2>;

/// The undirected graph of `edge_at(0)` to `edge_at(count - 1)`, without loops or repeats. Edges
/// are dealt into bins of rows, each of which is then sorted inside one core's cache.
Pattern from_edges(Index vertices, std::int64_t count, Team& team,
                   const std::function<Edge(std::int64_t)>& edge_at) {
  constexpr Index bin_rows = 2048;
  constexpr std::int64_t pieces = 64;
  const Index bins = (vertices / bin_rows) + 1;
  const std::int64_t grain = (count / pieces) + 1;
  Buffer<Edge> edges(count);
  std::vector<std::vector<std::int64_t>> places(pieces, std::vector<std::int64_t>(bins));
  const auto for_both_ways = [&](std::int64_t first, std::int64_t end, const auto& body) {
    for (const auto& [from, to] : std::span(edges).subspan(first, end - first)) {
      if (from == to) continue;
      body(places[first / grain][from / bin_rows], Edge{from, to});
      body(places[first / grain][to / bin_rows], Edge{to, from});
    }
  };
  team.for_pieces(count, grain, [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t edge = first; edge < end; ++edge) edges[edge] = edge_at(edge);
    for_both_ways(first, end, [](std::int64_t& place, Edge) { ++place; });
  });
  std::vector<std::int64_t> starts(bins + 1);
  for (Index bin = 0; bin < bins; ++bin) {
    std::int64_t& next = starts[bin + 1] = starts[bin];
    for (auto& piece : places) next += std::exchange(piece[bin], next);
  }
  Buffer<Edge> binned(starts.back());
  team.for_pieces(count, grain, [&](std::int64_t first, std::int64_t end) {
    for_both_ways(first, end, [&](std::int64_t& place, Edge edge) { binned[place++] = edge; });
  });

  Pattern pattern{vertices, vertices, Buffer<Index>(vertices + 1, 0), {}};
  Index* const columns = edges.front().data();  // The edges' memory is free, and large enough.
  team.for_pieces(bins, 1, [&](Index bin, Index) {
    const std::span own(binned.data() + starts[bin], binned.data() + starts[bin + 1]);
    std::array<Index, bin_rows + 1> ends{};
    for (const auto& [from, to] : own) ++ends[(from % bin_rows) + 1];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    Index* const base = columns + starts[bin];
    for (const auto& [from, to] : own) base[ends[from % bin_rows]++] = to;
    Index* kept = base;
    for (Index row = 0; row < std::min(bin_rows, vertices - (bin * bin_rows)); ++row) {
      Index* const first = base + (row == 0 ? 0 : ends[row - 1]);
      std::sort(first, base + ends[row]);
      const auto length = static_cast<Index>(std::unique(first, base + ends[row]) - first);
      kept = std::move(first, first + length, kept);
      pattern.row_offsets[(bin * bin_rows) + row + 1] = length;
    }
  });
  Buffer<Index>& offsets = pattern.row_offsets;
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  pattern.column_indices.resize(pattern.entries());
  team.for_pieces(vertices, bin_rows, [&](Index first, Index end) {
    std::copy_n(columns + starts[first / bin_rows], offsets[end] - offsets[first],
                pattern.column_indices.data() + offsets[first]);
  });
  return pattern;
}

/// Graph500's: 16 edges a vertex, quadrants of 57, 19, 19 and 5 per cent, and shuffled names.
Pattern rmat(int scale, Team& team) {
  const Buffer<Index> names = shuffled(1 << scale);
  return from_edges(1 << scale, std::int64_t{16} << scale, team, [&](std::int64_t edge) {
    const auto share = [](double part) { return static_cast<std::uint16_t>(part * 65536); };
    Index from = 0;
    Index to = 0;
    std::uint64_t bits = 0;
    for (int bit = 0; bit < scale; ++bit, bits >>= 16) {
      if (bit % 4 == 0) bits = mixed((8 * edge) + (bit / 4));
      const auto draw = static_cast<std::uint16_t>(bits);
      const int quadrant =
          int{draw >= share(0.57)} + int{draw >= share(0.76)} + int{draw >= share(0.95)};
      from = (2 * from) + (quadrant / 2);
      to = (2 * to) + (quadrant % 2);
    }
    return Edge{names[from], names[to]};
  });
}

/// Joins each point of a square or a cube to the next along each axis, `percent` times in 100.
Pattern grid(int axes, int scale, unsigned percent, Team& team) {
  // One more than a power of two, whose strides would collide in the caches.
  const auto side = static_cast<Index>(std::lround(std::exp2(1.0 * scale / axes))) | 1;
  const std::array strides{1, side, side * side};
  const Index vertices = side * strides.at(axes - 1);
  return from_edges(vertices, std::int64_t{axes} * vertices, team, [&](std::int64_t edge) {
    const auto from = static_cast<Index>(edge / axes);
    const Index stride = strides[edge % axes];
    const bool exists = from / stride % side + 1 < side && mixed(edge) % 100 < percent;
    return Edge{from, exists ? from + stride : from};
  });
}

/// A square cut into triangles by random diagonals, with its vertices in no order.
Pattern mesh(int scale, Team& team) {
  const auto side = static_cast<Index>(std::exp2(scale / 2.0));
  const Buffer<Index> names = shuffled(side * side);
  return from_edges(side * side, std::int64_t{3} * side * side, team, [&](std::int64_t edge) {
    const auto corner = static_cast<Index>(edge / 3);
    const bool has_right = corner % side + 1 < side;
    const bool has_below = corner / side + 1 < side;
    const auto join = [&](bool exists, Index from, Index to) {
      return exists ? Edge{names[corner + from], names[corner + to]} : Edge{0, 0};
    };
    if (edge % 3 == 0) return join(has_right, 0, 1);
    if (edge % 3 == 1) return join(has_below, 0, side);
    const auto flip = static_cast<Index>(mixed(edge) % 2);
    return join(has_right && has_below, flip, side + 1 - flip);
  });
}

}  // namespace

Pattern make_graph(const std::string& name, int scale, Team& team) {
  if (name == "rmat") return rmat(scale, team);
  if (name == "grid2d") return grid(2, scale, 100, team);
  if (name == "grid3d") return grid(3, scale, 100, team);
  if (name == "roads") return grid(2, scale, 65, team);
  if (name == "mesh") return mesh(scale, team);
  MatrixInput matrix = read_graph_file(name).matrix;
  if (matrix.rows != matrix.columns || matrix.rows == 0) {
    throw Error(Code::invalid_argument, "NOT_SQUARE", name + " is not a graph");
  }
  return canonicalize(matrix).pattern;
}

}  // namespace sktune::bench
