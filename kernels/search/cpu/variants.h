// The part of a search that runs on the CPU.
#pragma once

#include <span>

#include "kernels/search/rule.h"

namespace sktune::search {

/// One search's memory. Every index that it follows is here, and none in the caller's tree.
struct HostState {
  explicit HostState(const Graph& graph)
      : visited(graph.words()), next_visited(graph.words()), queue(graph.vertices()) {}

  Buffer<Word> visited;
  Buffer<Word> next_visited;  ///< A pull writes here, and then the two change places.
  Buffer<Index> queue;        ///< No vertex enters it twice, so it never wraps.
  Index head = 0;             ///< Where the frontier starts in it.
  Buffer<Index> worklists;    ///< The team's members' own.
  Buffer<ChainedRows::Link> chased;
  Buffer<Index> tiled_tree;
};

Links links_of(const Choice& choice);

/// Whether the team should share the passes over a whole tree. One thread's is best kept in its
/// own cache, if it fits.
bool wants_helpers(const Graph& graph, const Choice& choice);

/// Makes the forms of the graph that a choice needs, so that no search waits for them.
void prepare_on_cpu(const Graph& graph, Team& team, const Rule::Clause& clause);

/// Marks all vertices but the source as unreached.
void begin_on_cpu(Index source, Team* helpers, HostState& state, std::span<Index> tree,
                  Journey& journey);

/// Expands frontiers for as long as they are in the clause's classes.
void expand_on_cpu(const Graph& graph, Team& team, const Rule::Clause& clause, HostState& state,
                   std::span<Index> tree, Journey& journey);

/// Gives the caller's numbers back to the answer in `tiled_tree`.
void untile(const Tiling& tiling, Team* helpers, HostState& state, const Journey& journey,
            std::span<Index> tree);

}  // namespace sktune::search
