// A whole search by the textbook's queue, in which the depths themselves say what is visited.
// Nothing is quicker where branches are predictable or frontiers are tiny.
#pragma once

#include <span>
#include <vector>

#include "kernels/search/graph.h"

namespace sktune::search {

/// `tree` holds only the source so far. `queue` has room for each vertex, and stays
/// within that even if another process rewrites the tree. Appends each frontier's size.
inline void chase(const ChainedRows& rows, Index source, std::span<Index> tree,
                  ChainedRows::Link* queue, std::vector<Index>& sizes) {
  using Link = ChainedRows::Link;
  const std::size_t vertices = tree.size() / 2;
  Index* const depths = tree.data();
  Index* const parents = depths + vertices;
  const Link* const links = rows.links.data();
  const Link* const full = queue + vertices;
  const Link* head = queue;
  Link* tail = queue;
  *tail++ = {static_cast<std::uint32_t>(source), rows.firsts[source]};
  for (Index depth = 1; head != tail; ++depth) {
    const Link* const end = tail;
    sizes.push_back(static_cast<Index>(end - head));
    do {
      const std::uint32_t vertex = head->target;
      const Link* link = links + head->next;
      std::uint32_t marked = 0;
      do {
        marked = link->target;
        const std::uint32_t target = marked & ~ChainedRows::last;
        if (depths[target] < 0 && tail != full) {
          depths[target] = depth;
          parents[target] = static_cast<Index>(vertex);
          *tail++ = {target, link->next};
          __builtin_prefetch(links + link->next);
        }
        ++link;
      } while (marked < ChainedRows::last);
    } while (++head != end);
  }
}

}  // namespace sktune::search
