// A whole search by the textbook's queue, in which the depths themselves say what is visited.
// Nothing is quicker where branches are predictable or frontiers are tiny.
#pragma once

#include <span>
#include <vector>

#include "kernels/search/graph.h"

namespace sktune::search {

/// Calls `visit(target, link)` for the edges of a queued vertex, where `link()` is what to queue.
template <class Visit>
void for_edges(const ChainedRows::Link* links, ChainedRows::Link from, const Visit& visit) {
  const ChainedRows::Link* link = links + from.next;
  std::uint32_t marked = 0;
  do {
    marked = link->target;
    const std::uint32_t target = marked & ~ChainedRows::last;
    visit(target, [&] {
      __builtin_prefetch(links + link->next);
      return ChainedRows::Link{target, link->next};
    });
    ++link;
  } while (marked < ChainedRows::last);
}

template <class Visit>
void for_edges(const Pattern* rows, ChainedRows::Link from, const Visit& visit) {
  for (const std::uint32_t target : rows->row(static_cast<Index>(from.target))) {
    visit(target, [&] { return ChainedRows::Link{target, 0}; });
  }
}

/// `tree` and `queue` hold only the source so far. `queue` has room for each vertex, and stays
/// within that even if another process rewrites the tree. Appends each frontier's size.
template <class Rows>
void chase(const Rows* rows, std::span<Index> tree, ChainedRows::Link* queue,
           std::vector<Index>& sizes) {
  using Link = ChainedRows::Link;
  const std::size_t vertices = tree.size() / 2;
  Index* const depths = tree.data();
  Index* const parents = depths + vertices;
  const Link* const full = queue + vertices;
  const Link* head = queue;
  Link* tail = queue + 1;
  for (Index depth = 1; head != tail; ++depth) {
    const Link* const end = tail;
    sizes.push_back(static_cast<Index>(end - head));
    do {
      const Link from = *head;
      for_edges(rows, from, [&](std::uint32_t target, const auto& link) {
        if (depths[target] >= 0 || tail == full) return;
        depths[target] = depth;
        parents[target] = static_cast<Index>(from.target);
        *tail++ = link();
      });
    } while (++head != end);
  }
}

}  // namespace sktune::search
