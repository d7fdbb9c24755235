// Pushing on the CPU, without the branches that a plain queue mispredicts at nearly every vertex.
//
// A link is an edge's target, or a pack of them. Links are copied into a batch, eight at a time
// whatever the degree. Short loops then sift the batch by counting instead of branching, and since
// their steps are independent, their cache misses overlap.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <span>

#include "kernels/search/graph.h"

namespace sktune::search {

struct EdgeLinks {
  using Link = Index;
  explicit EdgeLinks(const Pattern& pattern)
      : offsets(pattern.row_offsets.data()), links(pattern.column_indices) {}

  [[nodiscard]] Index first(Index vertex) const { return offsets[vertex]; }
  [[nodiscard]] Index degree(Index vertex) const { return offsets[vertex + 1] - offsets[vertex]; }

  const Index* offsets;
  std::span<const Link> links;
};

struct PackLinks {
  using Link = Pack;
  explicit PackLinks(const PackedRows& packed) : rows(packed.rows.data()), links(packed.packs) {}

  [[nodiscard]] Index first(Index vertex) const { return rows[vertex].first_pack; }
  [[nodiscard]] Index degree(Index vertex) const { return rows[vertex].degree; }

  const PackedRows::Row* rows;
  std::span<const Link> links;
};

/// Where one thread puts the vertices that it finds.
struct Harvest {
  /// A worklist spills before a batch that might overfill it.
  static constexpr Index most_at_once = 1 << 13;
  static constexpr Index worklist_capacity = 2 * most_at_once;

  Index* depths;
  Index* parents;
  Index depth;
  Index* list;
  /// Null if `list` is the queue itself, which can't fill up.
  std::atomic<Index>* queue_end = nullptr;
  Index* queue = nullptr;
  Index listed = 0;
  Index spilled = 0;
  Index edges = 0;

  void add(Index vertex, Index parent, Index degree) {
    depths[vertex] = depth;
    parents[vertex] = parent;
    list[listed++] = vertex;
    edges += degree;
  }

  void spill() {
    std::copy_n(list, listed, queue + queue_end->fetch_add(listed, std::memory_order_relaxed));
    spilled += listed;
    listed = 0;
  }

  void make_room() {
    if (queue_end != nullptr && listed > worklist_capacity - most_at_once) spill();
  }
};

/// The textbook's loop. Nothing is quicker on a handful of edges.
inline void push_one_by_one(EdgeLinks rows, std::span<const Index> frontier, Word* visited,
                            Harvest& result) {
  Harvest harvest = result;  // The compiler keeps a copy in registers, since no store can hit it.
  for (const Index vertex : frontier) {
    const Index end = rows.first(vertex + 1);
    for (Index edge = rows.first(vertex); edge < end; ++edge) {
      const Index target = rows.links[edge];
      if ((visited[word_of(target)] & bits_of(target)) != 0) continue;
      visited[word_of(target)] |= bits_of(target);
      harvest.add(target, vertex, rows.degree(target));
    }
  }
  result = harvest;
}

/// With `IsShared`, other threads push into the same bitmap meanwhile.
template <class Rows, bool IsShared>
class Pusher {
 public:
  Pusher(Rows rows, Word* visited, Harvest& harvest)
      : rows_(rows), visited_(visited), harvest_(&harvest) {}

  void push(std::span<const Index> vertices) {
    const Rows rows = rows_;
    Index count = 0;
    for (const Index vertex : vertices) {
      count = gather(rows, vertex, rows.first(vertex), rows.first(vertex + 1), count);
    }
    drain(count);
  }

  /// Takes one of `parts` equal parts of each vertex's links.
  void push_part(std::span<const Index> vertices, std::int64_t part, int parts) {
    Index count = 0;
    for (const Index vertex : vertices) {
      const Index first = rows_.first(vertex);
      const Index length = rows_.first(vertex + 1) - first;
      count = gather(rows_, vertex, first + static_cast<Index>(length * part / parts),
                     first + static_cast<Index>(length * (part + 1) / parts), count);
    }
    drain(count);
  }

 private:
  using Link = Rows::Link;
  static constexpr Index stride = 8;
  static constexpr Index capacity = Harvest::most_at_once / word_bits;

  /// Returns the batch's new length.
  [[gnu::always_inline]] Index gather(const Rows& rows, Index vertex, Index first, Index end,
                                      Index count) {
    do {
      const Index taken = std::min(end - first, stride);
      if (first + stride <= std::ssize(rows.links)) [[likely]] {
        std::memcpy(&links_[count], rows.links.data() + first, stride * sizeof(Link));
      } else {
        std::copy_n(rows.links.data() + first, taken, &links_[count]);
      }
      std::fill_n(&parents_[count], stride, vertex);
      count += taken;
      first += taken;
      if (count > capacity - stride) [[unlikely]] {
        drain(count);
        count = 0;
      }
    } while (first < end);
    return count;
  }

  /// Keeps the links that lead to a vertex which was unvisited before this batch.
  Index sift(Index count) {
    Word* const visited = visited_;
    std::size_t kept = 0;
    for (Index place = 0; place < count; ++place) {
      const Link link = links_[place];
      const Word seen = std::atomic_ref(visited[word_of(link)]).load(std::memory_order_relaxed);
      survivors_[kept] = place;
      kept += (bits_of(link) & ~seen) != 0 ? 1 : 0;
    }
    return static_cast<Index>(kept);
  }

  /// Marks their vertices, and keeps those that nobody had marked.
  Index claim(Index count) {
    Word* const visited = visited_;
    if constexpr (IsShared) {
      // An atomic would wait for each line in turn. The compiler has this only for newer targets.
      for (const Index place : std::span(survivors_).first(count)) {
        asm("prefetchw %0" : : "m"(visited[word_of(links_[place])]));
      }
    }
    std::size_t kept = 0;
    for (Index survivor = 0; survivor < count; ++survivor) {
      const Index place = survivors_[survivor];
      const Link link = links_[place];
      Word& word = visited[word_of(link)];
      Word seen = 0;
      if constexpr (IsShared) {
        const std::atomic_ref shared(word);
        seen = shared.load(std::memory_order_relaxed);
        while (
            (bits_of(link) & ~seen) != 0 &&
            !shared.compare_exchange_weak(seen, seen | bits_of(link), std::memory_order_relaxed)) {
        }
      } else {
        seen = word;
        word = seen | bits_of(link);
      }
      const Word fresh = bits_of(link) & ~seen;
      claimed_[kept] = {word_of(link) * word_bits, fresh, parents_[place]};
      kept += fresh != 0 ? 1 : 0;
    }
    return static_cast<Index>(kept);
  }

  [[gnu::noinline]] void drain(Index count) {
    Claim* end = claimed_.data() + claim(sift(count));
    Harvest& harvest = *harvest_;
    harvest.make_room();
    Index* const first_found = harvest.list + harvest.listed;
    Index* found = first_found;
    Index* const parents = harvest.parents;
    // Each round takes one vertex from every claim, and keeps the claims that have more.
    while (end != claimed_.data()) {
      Claim* kept = claimed_.data();
      for (const Claim* claim = kept; claim != end; ++claim) {
        const Index base = claim->base;
        const Word bits = claim->bits;
        const Index parent = claim->parent;
        parents[*found++ = base + __builtin_ctz(bits)] = parent;
        if constexpr (std::is_same_v<Link, Pack>) {
          *kept = {base, bits & (bits - 1), parent};
          kept += (bits & (bits - 1)) != 0 ? 1 : 0;
        }
      }
      end = kept;
    }
    const Rows rows = rows_;
    Index* const depths = harvest.depths;
    const Index depth = harvest.depth;
    Index edges = 0;
    for (const Index vertex : std::span(first_found, found)) {
      depths[vertex] = depth;
      edges += rows.degree(vertex);
      __builtin_prefetch(rows.links.data() + rows.first(vertex));
    }
    harvest.listed += static_cast<Index>(found - first_found);
    harvest.edges += edges;
  }

  struct Claim {
    Index base;
    Word bits;
    Index parent;
  };

  Rows rows_;
  Word* visited_;
  Harvest* harvest_;
  std::array<Link, capacity> links_;
  std::array<Index, capacity> parents_;
  std::array<Index, capacity> survivors_;
  std::array<Claim, capacity> claimed_;
};

}  // namespace sktune::search
