// A client's graph, to be searched breadth first.
#pragma once

#include <memory>

#include "server/engine/services.h"

namespace sktune {

/// Entry (i, j) of the square matrix is an edge from i to j, even if it is a stored zero. Values
/// are ignored, and may be absent.
///
/// In a run, b is `rhs_count` int32 sources. For each of them x gets every vertex's depth and then
/// every vertex's parent, as int32. Both are -1 where it is unreached, and a source is its own
/// parent. Throws BAD_SOURCE before it writes anything.
std::shared_ptr<Handle> make_handle(Services& services, MatrixInput matrix,
                                    const SearchOptions& options);

}  // namespace sktune
