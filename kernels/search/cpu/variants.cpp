#include "kernels/search/cpu/variants.h"

#include <numeric>

#include "kernels/search/cpu/chase.h"
#include "kernels/search/cpu/stint.h"

namespace sktune::search {
namespace {

/// Whether it is the plain queue for a whole search, which then needs no bitmap and no classes.
bool chases(const Graph& graph, const Rule::Clause& clause) {
  return clause.choice.variant == "cpu.queue" && links_of(clause.choice) < Links::batched &&
         std::popcount(clause.classes) == Classes(graph.edges()).count();
}

/// Null `helpers` leave it to the caller.
template <class Body>
void for_tree_pieces(Index vertices, Team* helpers, const Body& body) {
  if (helpers == nullptr) {
    body(0, vertices);
  } else {
    helpers->for_pieces(vertices, std::max(vertices / 1024 * 16, 4096), body);
  }
}

void clear(std::span<Index> tree, Team* helpers) {
  const auto vertices = static_cast<Index>(tree.size() / 2);
  for_tree_pieces(vertices, helpers, [&](Index first, Index end) {
    std::memset(&tree[first], -1, (end - first) * sizeof(Index));
    std::memset(&tree[vertices + first], -1, (end - first) * sizeof(Index));
  });
}

}  // namespace

Links links_of(const Choice& choice) {
  return static_cast<Links>(setting(choice, "links", static_cast<int>(Links::plain)));
}

bool wants_helpers(const Graph& graph, const Choice& choice) {
  return graph.vertices() >= (setting(choice, "threads", 1) > 1 ? 1 << 14 : 1 << 18);
}

void prepare_on_cpu(const Graph& graph, Team& team, const Rule::Clause& clause) {
  if (chases(graph, clause) && links_of(clause.choice) == Links::chained)
    static_cast<void>(graph.chained(team));
  if (links_of(clause.choice) >= Links::packed) static_cast<void>(graph.packed(team));
  if (setting(clause.choice, "eagerness", 0) > 0) static_cast<void>(graph.incoming(team));
}

void begin_on_cpu(Index source, Team* helpers, HostState& state, std::span<Index> tree,
                  Journey& journey) {
  journey.last_tick = tick(journey);
  // `untile` goes by the bitmap, so a tiled tree's unreached vertices may hold anything.
  if (tree.data() != state.tiled_tree.data()) clear(tree, helpers);
  const std::size_t vertices = tree.size() / 2;
  tree[source] = 0;
  tree[vertices + source] = source;
  std::memset(state.visited.data(), 0, state.visited.size() * sizeof(Word));
  state.visited[word_of(source)] = bits_of(source);
  state.queue[state.head = 0] = source;
}

void expand_on_cpu(const Graph& graph, Team& team, const Rule::Clause& clause, HostState& state,
                   std::span<Index> tree, Journey& journey) {
  const Index first_depth = journey.frontier.depth;
  const Links links = links_of(clause.choice);
  const int members = setting(clause.choice, "threads", 1);
  Stint stint(graph, team, clause, state, tree, journey);
  const auto run = [&](auto rows) {
    if (members == 1 || !stint.run_together(rows, team, members)) {
      stint.run_alone(rows, links >= Links::batched);
    }
  };
  if (chases(graph, clause) && journey.ticks.empty()) {
    state.chased.resize(graph.vertices());
    ChainedRows::Link& source = state.chased[0] = {static_cast<std::uint32_t>(state.queue[0]), 0};
    if (links == Links::chained) {
      const ChainedRows& rows = graph.chained(team);
      source.next = rows.firsts[source.target];
      chase(rows.links.data(), tree, &source, journey.sizes);
    } else {
      chase(&graph.outgoing(), tree, &source, journey.sizes);
    }
    journey.frontier = {.depth = static_cast<Index>(journey.sizes.size())};
  } else if (links >= Links::packed) {
    run(PackLinks(graph.packed(team)));
  } else {
    run(EdgeLinks(graph.outgoing()));
  }
  journey.credit(clause.choice.variant, journey.frontier.depth - first_depth);
}

void untile(const Tiling& tiling, Team* helpers, HostState& state, const Journey& journey,
            std::span<Index> tree) {
  const auto vertices = static_cast<Index>(tiling.places.size());
  Index* const depths = state.tiled_tree.data();
  Index* const parents = depths + vertices;
  const Index* const names = tiling.names.data() + 1;
  const auto for_places = [&](bool visited, const auto& body) {
    for (Index word = 0; word < std::ssize(state.visited); ++word) {
      for (Word bits = visited ? state.visited[word] : ~state.visited[word]; bits != 0;
           bits &= bits - 1) {
        const Index place = (word * word_bits) + std::countr_zero(bits);
        if (place < vertices) body(place);
      }
    }
  };
  if (std::reduce(journey.sizes.begin(), journey.sizes.end()) < vertices / 8) {
    clear(tree, helpers);
    for_places(true, [&](Index place) {
      tree[names[place]] = depths[place];
      tree[vertices + names[place]] = names[parents[place]];
    });
    return;
  }
  for_places(false, [&](Index place) { depths[place] = parents[place] = -1; });
  for_tree_pieces(vertices, helpers, [&](Index first, Index end) {
    for (Index vertex = first; vertex < end; ++vertex) {
      const Index place = tiling.places[vertex];
      tree[vertex] = depths[place];
      tree[vertices + vertex] = names[parents[place]];
    }
  });
}

}  // namespace sktune::search
