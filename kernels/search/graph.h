// A graph, and the other forms of it that some variants want.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "kernels/cpu/team.h"
#include "matrix/pattern.h"

namespace sktune::search {

/// A bitmap has a bit for each vertex, in the same words on both devices.
using Word = std::uint32_t;
inline constexpr Index word_bits = 32;

constexpr Index word_of(Index vertex) {
  return vertex >> 5;
}
constexpr Word bits_of(Index vertex) {
  return Word{1} << (vertex & (word_bits - 1));
}

/// Those of a vertex's neighbours that lie in one word of a bitmap, so that one test serves all.
struct Pack {
  Index word;
  Word bits;
};

constexpr Index word_of(Pack pack) {
  return pack.word;
}
constexpr Word bits_of(Pack pack) {
  return pack.bits;
}

struct PackedRows {
  struct Row {
    Index first_pack;
    Index degree;
  };

  Buffer<Row> rows;  ///< One more than there are vertices.
  Buffer<Pack> packs;
};

/// Each edge says where its target's edges start, which spares a search one load in each step of
/// its critical path. Loops are left out, but a vertex with no other edge has one.
struct ChainedRows {
  static constexpr std::uint32_t last = 1U << 31;  ///< Marks the target that ends a row.
  struct Link {
    std::uint32_t target;
    std::uint32_t next;
  };

  Buffer<std::uint32_t> firsts;
  Buffer<Link> links;
};

class Graph;

/// The same graph, renumbered so that each word of a bitmap is a patch of neighbours. On a mesh in
/// any order a vertex then has few packs, and a cache line serves a search many times.
struct Tiling {
  std::unique_ptr<const Graph> graph;
  Buffer<Index> places;  ///< Each vertex's new number.
  Buffer<Index> names;   ///< The old number of each, after a -1 for "no vertex".
};

/// The edges into each vertex, for pulling.
struct Incoming {
  /// Where degrees differ much, a row starts with the neighbours of highest degree: those are
  /// reached early, so a pull seldom looks further.
  const Pattern* rows = nullptr;
  /// Each row's first, where it is read in sequence. 0 for an empty row, and up to a whole word.
  Buffer<Index> likeliest;
  Buffer<Word> has_edges;
};

/// Thread-safe. The other forms are made when they are first asked for.
class Graph {
 public:
  /// Entry (i, j) of the square pattern is an edge from i to j and, if `undirected`, back as well.
  Graph(Pattern pattern, bool undirected, Team& team);

  [[nodiscard]] const Pattern& outgoing() const { return outgoing_; }
  [[nodiscard]] const Incoming& incoming(Team& team) const;
  [[nodiscard]] const PackedRows& packed(Team& team) const;
  [[nodiscard]] const ChainedRows& chained(Team& team) const;
  [[nodiscard]] const Tiling& tiling(Team& team) const;

  [[nodiscard]] Index vertices() const { return outgoing_.rows; }
  [[nodiscard]] Index edges() const { return outgoing_.entries(); }
  [[nodiscard]] Index words() const { return word_of(vertices() + word_bits - 1); }
  [[nodiscard]] Index degree(Index vertex) const {
    return outgoing_.row_offsets[vertex + 1] - outgoing_.row_offsets[vertex];
  }
  /// The first vertex of the largest degree.
  [[nodiscard]] Index hub() const { return hub_; }
  [[nodiscard]] Index largest_degree() const { return vertices() == 0 ? 0 : degree(hub_); }
  /// Whether a few vertices have many times the others' edges.
  [[nodiscard]] bool is_skewed() const;
  /// About how many packs there are for an edge.
  [[nodiscard]] double packs_per_edge() const { return packs_per_edge_; }

 private:
  Pattern outgoing_;
  bool undirected_;
  Index hub_ = 0;
  double packs_per_edge_ = 1;

  mutable std::once_flag has_incoming_;
  mutable std::optional<Pattern> incoming_rows_;  ///< Absent where `outgoing_` serves.
  mutable Incoming incoming_;
  mutable std::once_flag has_packed_;
  mutable PackedRows packed_;
  mutable std::once_flag has_chained_;
  mutable ChainedRows chained_;
  mutable std::once_flag has_tiling_;
  mutable Tiling tiling_;
};

}  // namespace sktune::search
