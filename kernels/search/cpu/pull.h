// Pulling on the CPU: each unvisited vertex looks for a visited one with an edge to it.
//
// Such a neighbour is in the frontier, or the vertex would have been reached earlier. So a pull
// needs no bitmap of the frontier, only that of the visited as it was before.
#pragma once

#include "kernels/search/cpu/push.h"

namespace sktune::search {

inline constexpr Index most_pulled_words = 64;
static_assert(most_pulled_words * word_bits <= Harvest::most_at_once);

/// Does the vertices of the words from `first` to `end`, and writes those words of `next_visited`.
inline void pull(const Graph& graph, const Incoming& incoming, Index first, Index end,
                 const Word* visited, Word* next_visited, Harvest& result) {
  constexpr Index lookahead = 8;
  const auto is_visited = [&](Index vertex) {
    return (visited[word_of(vertex)] & bits_of(vertex)) != 0;
  };
  const Index* const likeliest = incoming.likeliest.data();
  std::array<Index, most_pulled_words * word_bits> hits;
  std::array<Index, most_pulled_words * word_bits> misses;
  Index hit_count = 0;
  Index miss_count = 0;
  for (Index word = first; word < end; ++word) {
    Word found = 0;
    for (Word open = incoming.has_edges[word] & ~visited[word]; open != 0; open &= open - 1) {
      const Index vertex = (word * word_bits) + std::countr_zero(open);
      const auto hit = static_cast<Word>(is_visited(likeliest[vertex]));
      hits[hit_count] = misses[miss_count] = vertex;
      hit_count += static_cast<Index>(hit);
      miss_count += static_cast<Index>(1 - hit);
      found |= open & -open & -hit;
    }
    next_visited[word] = visited[word] | found;
  }

  result.make_room();
  Harvest harvest = result;
  const EdgeLinks outgoing(graph.outgoing());
  for (const Index vertex : std::span(hits).first(hit_count)) {
    harvest.add(vertex, likeliest[vertex], outgoing.degree(vertex));
  }
  const EdgeLinks rows(*incoming.rows);
  for (Index miss = 0; miss < miss_count; ++miss) {
    const Index soon = misses[std::min(miss + lookahead, miss_count - 1)];
    __builtin_prefetch(rows.links.data() + rows.first(soon) + 1);
    const Index vertex = misses[miss];
    const Index row_end = rows.first(vertex + 1);
    for (Index edge = rows.first(vertex) + 1; edge < row_end; ++edge) {
      if (!is_visited(rows.links[edge])) continue;
      next_visited[word_of(vertex)] |= bits_of(vertex);
      harvest.add(vertex, rows.links[edge], outgoing.degree(vertex));
      break;
    }
  }
  result = harvest;
}

}  // namespace sktune::search
