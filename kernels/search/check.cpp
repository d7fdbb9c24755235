#include "kernels/search/check.h"

#include <algorithm>

namespace sktune::search {

std::optional<Index> find_flaw(const Graph& graph, Index source, std::span<const Index> tree,
                               Team& team, std::span<const Index> known_depths) {
  const Pattern& incoming = *graph.incoming(team).rows;
  const std::span depths = tree.first(graph.vertices());
  const std::span parents = tree.last(graph.vertices());
  const auto is_right = [&](Index vertex) {
    const std::span neighbours = incoming.row(vertex);
    const Index depth = depths[vertex];
    if (vertex == source) return depth == 0 && parents[vertex] == source;
    if (known_depths.empty()) {
      // Without a sign, the unreached are deepest.
      auto least = static_cast<std::uint32_t>(-1);
      for (const Index from : neighbours) least = std::min<std::uint32_t>(least, depths[from]);
      const auto above = static_cast<Index>(least);
      if (depth != (above < 0 ? -1 : std::int64_t{above} + 1)) return false;
    } else if (depth != known_depths[vertex]) {
      return false;
    }
    if (depth < 0) return parents[vertex] == -1;
    const auto parent = std::ranges::find(neighbours, parents[vertex]);
    return parent != neighbours.end() && depths[*parent] == depth - 1;
  };

  std::atomic<Index> flaw = -1;
  team.for_pieces(graph.vertices(), 4096, [&](Index first, Index end) {
    for (Index vertex = first; vertex < end; ++vertex) {
      if (!is_right(vertex)) flaw = vertex;
    }
  });
  return flaw < 0 ? std::nullopt : std::optional(flaw.load());
}

}  // namespace sktune::search
