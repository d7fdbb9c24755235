// The benchmark's graphs, and the searches that it compares ours with.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "kernels/search/graph.h"

namespace sktune::bench {

/// "rmat", "grid2d", "grid3d", "mesh" or "roads", undirected and of about 2^scale vertices.
/// Any other name is a file's.
Pattern make_graph(const std::string& name, int scale, Team& team);

/// Fills in a tree, as ours do, and returns the seconds that count.
using Search = std::function<double(Index source, std::span<Index> tree)>;

Search graphblas_search(const Pattern& graph, int threads);

}  // namespace sktune::bench
