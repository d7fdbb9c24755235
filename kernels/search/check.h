// Judges a search's answer without searching.
#pragma once

#include <optional>
#include <span>

#include "kernels/search/graph.h"

namespace sktune::search {

/// A vertex at which `tree`, the depths and then the parents, is wrong. It is right if the source
/// is its own parent at depth 0, every other reached vertex has an edge from a parent one above it,
/// no edge leads more than one down or to an unreached vertex, and those have -1 for both.
///
/// `known_depths`, from a tree that has passed, spare it the look at every edge.
std::optional<Index> find_flaw(const Graph& graph, Index source, std::span<const Index> tree,
                               Team& team, std::span<const Index> known_depths = {});

}  // namespace sktune::search
