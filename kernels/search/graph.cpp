#include "kernels/search/graph.h"

#include <algorithm>
#include <numeric>

#include "matrix/canonical.h"

namespace sktune::search {
namespace {

constexpr Index piece_rows = 4096;
/// A pull that gets past so many neighbours gains little from the order of the rest.
constexpr std::ptrdiff_t ranked_neighbours = 16;

template <class Body>
void for_rows(Index rows, Team& team, const Body& body) {
  team.for_pieces(rows, piece_rows, [&](Index first, Index end) {
    for (Index row = first; row < end; ++row) body(row);
  });
}

/// Calls `body(row, column)` on every entry. A column's calls come from one thread, in the order of
/// the rows, so what is kept by column needs no atomics and stays in one cache.
template <class Body>
void for_entries_by_column(const Pattern& pattern, Team& team, const Body& body) {
  const Index columns_each = std::max((pattern.columns / team.size()) + 1, 8 * piece_rows);
  team.for_pieces(pattern.columns, columns_each, [&](Index first, Index end) {
    for (Index row = 0; row < pattern.rows; ++row) {
      const std::span columns = pattern.row(row);
      if (columns.empty() || columns.back() < first) continue;
      for (auto at = std::ranges::lower_bound(columns, first); at != columns.end() && *at < end;) {
        body(row, *at++);
      }
    }
  });
}

bool is_symmetric(const Pattern& pattern, Team& team) {
  Buffer<Index> next = pattern.row_offsets;
  std::atomic<bool> differs = false;
  for_entries_by_column(pattern, team, [&](Index row, Index column) {
    if (differs.load(std::memory_order_relaxed)) return;
    const Index mirror = next[column]++;
    if (mirror >= pattern.row_offsets[column + 1] || pattern.column_indices[mirror] != row) {
      differs = true;
    }
  });
  return !differs;
}

/// From each row's length, which stands where its end belongs.
void make_room(Pattern& pattern) {
  Buffer<Index>& offsets = pattern.row_offsets;
  check_shape(0, 0, std::accumulate(offsets.begin(), offsets.end(), std::int64_t{0}));
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  pattern.column_indices.resize(pattern.entries());
}

Pattern blank_like(const Pattern& pattern) {
  return {pattern.rows, pattern.rows, Buffer<Index>(pattern.rows + 1, 0), {}};
}

/// Unlike `transpose`, it is parallel and keeps no account of values.
Pattern reversed(const Pattern& pattern, Team& team) {
  Pattern result = blank_like(pattern);
  for_entries_by_column(pattern, team, [&](Index, Index to) { ++result.row_offsets[to + 1]; });
  make_room(result);
  Buffer<Index> next = result.row_offsets;
  for_entries_by_column(pattern, team,
                        [&](Index from, Index to) { result.column_indices[next[to]++] = from; });
  return result;
}

Pattern both_ways(const Pattern& pattern, Team& team) {
  const Pattern back = reversed(pattern, team);
  Pattern result = blank_like(pattern);
  team.for_pieces(pattern.rows, piece_rows, [&](Index first, Index end) {
    std::vector<Index> merged;
    for (Index row = first; row < end; ++row) {
      merged.clear();
      std::ranges::set_union(pattern.row(row), back.row(row), std::back_inserter(merged));
      result.row_offsets[row + 1] = static_cast<Index>(merged.size());
    }
  });
  make_room(result);
  for_rows(pattern.rows, team, [&](Index row) {
    std::ranges::set_union(pattern.row(row), back.row(row),
                           result.column_indices.data() + result.row_offsets[row]);
  });
  return result;
}

/// `from` may be `to`. They have the same offsets.
void put_hubs_first(const Graph& graph, const Pattern& from, Pattern& to, Team& team) {
  team.for_pieces(from.rows, piece_rows, [&](Index first, Index end) {
    std::vector<std::int64_t> keys;
    for (Index row = first; row < end; ++row) {
      keys.resize(from.row(row).size());
      std::ranges::transform(from.row(row), keys.begin(), [&](Index neighbour) {
        return (std::int64_t{neighbour == row ? 0 : -graph.degree(neighbour)} << 32) | neighbour;
      });
      std::ranges::partial_sort(keys, keys.begin() + std::min(std::ssize(keys), ranked_neighbours));
      std::ranges::transform(keys, to.column_indices.data() + to.row_offsets[row],
                             [](std::int64_t key) { return static_cast<Index>(key); });
    }
  });
}

/// Calls `body` on each of a vertex's packs. A loop leads nowhere new, so it is left out.
template <class Body>
void for_packs(const Pattern& pattern, Index vertex, const Body& body) {
  Pack pack{0, 0};
  for (const Index neighbour : pattern.row(vertex)) {
    if (neighbour == vertex) continue;
    if (word_of(neighbour) != pack.word) {
      if (pack.bits != 0) body(pack);
      pack = {word_of(neighbour), 0};
    }
    pack.bits |= bits_of(neighbour);
  }
  if (pack.bits != 0) body(pack);
}

/// Grows one patch after another breadth first, each from the rim of the earlier ones. Returns the
/// vertices in that order, after a -1, and fills in `places`.
Buffer<Index> order_by_patches(const Pattern& pattern, Buffer<Index>& places) {
  constexpr Index unseen = -1;
  constexpr Index on_rim = -2;
  places.assign(pattern.rows, unseen);
  Buffer<Index> names(pattern.rows + 1, -1);
  Buffer<Index> rim(pattern.rows);
  Index placed = 0;
  Index rim_end = 0;
  const auto place = [&](Index vertex) {
    places[vertex] = placed++;
    names[placed] = vertex;
    __builtin_prefetch(pattern.row(vertex).data());
  };
  for (Index next_seed = 0, next_root = 0; placed < pattern.rows;) {
    const Index seed = next_seed < rim_end ? rim[next_seed++] : next_root++;
    if (places[seed] >= 0) continue;
    const Index word_end = (word_of(placed) + 1) * word_bits;
    place(seed);
    for (Index grown = placed - 1; grown < placed; ++grown) {
      for (const Index neighbour : pattern.row(names[grown + 1])) {
        if (places[neighbour] < 0 && placed < word_end) {
          place(neighbour);
        } else if (places[neighbour] == unseen) {
          places[rim[rim_end++] = neighbour] = on_rim;
        }
      }
    }
  }
  return names;
}

}  // namespace

Graph::Graph(Pattern pattern, bool undirected, Team& team)
    : outgoing_(std::move(pattern)), undirected_(undirected) {
  if (undirected && !is_symmetric(outgoing_, team)) outgoing_ = both_ways(outgoing_, team);
  for (Index vertex = 0; vertex < vertices(); ++vertex) {
    if (degree(vertex) > degree(hub_)) hub_ = vertex;
  }
  double packs = 1;
  double sampled_edges = 1;
  for (Index vertex = 0; vertex < vertices(); vertex += (vertices() / 1024) | 1) {
    for_packs(outgoing_, vertex, [&](Pack) { ++packs; });
    sampled_edges += degree(vertex);
  }
  packs_per_edge_ = packs / sampled_edges;
}

bool Graph::is_skewed() const {
  return std::int64_t{largest_degree()} * vertices() > std::int64_t{16} * edges();
}

const Incoming& Graph::incoming(Team& team) const {
  std::call_once(has_incoming_, [&] {
    if (!undirected_ && !is_symmetric(outgoing_, team)) {
      incoming_rows_ = reversed(outgoing_, team);
      if (is_skewed()) put_hubs_first(*this, *incoming_rows_, *incoming_rows_, team);
    } else if (is_skewed()) {
      incoming_rows_ = {vertices(), vertices(), outgoing_.row_offsets, Buffer<Index>(edges())};
      put_hubs_first(*this, outgoing_, *incoming_rows_, team);
    }
    const Pattern& rows = incoming_rows_ ? *incoming_rows_ : outgoing_;
    incoming_ = {&rows, Buffer<Index>(std::size_t{word_bits} * words(), 0),
                 Buffer<Word>(words(), 0)};
    static_assert(piece_rows % word_bits == 0);
    for_rows(vertices(), team, [&](Index vertex) {
      if (rows.row(vertex).empty()) return;
      incoming_.likeliest[vertex] = rows.row(vertex).front();
      incoming_.has_edges[word_of(vertex)] |= bits_of(vertex);
    });
  });
  return incoming_;
}

const PackedRows& Graph::packed(Team& team) const {
  std::call_once(has_packed_, [&] {
    auto& rows = packed_.rows;
    rows.assign(vertices() + 1, {0, 0});
    for_rows(vertices(), team, [&](Index vertex) {
      rows[vertex].degree = degree(vertex);
      for_packs(outgoing_, vertex, [&](Pack) { ++rows[vertex + 1].first_pack; });
    });
    for (Index vertex = 0; vertex < vertices(); ++vertex) {
      rows[vertex + 1].first_pack += rows[vertex].first_pack;
    }
    packed_.packs.resize(rows.back().first_pack);
    for_rows(vertices(), team, [&](Index vertex) {
      Index place = rows[vertex].first_pack;
      for_packs(outgoing_, vertex, [&](Pack pack) { packed_.packs[place++] = pack; });
    });
  });
  return packed_;
}

const ChainedRows& Graph::chained(Team& team) const {
  std::call_once(has_chained_, [&] {
    auto& firsts = chained_.firsts;
    firsts.assign(vertices() + 1, 0);
    for_rows(vertices(), team, [&](Index vertex) {
      const bool has_loop = std::ranges::binary_search(outgoing_.row(vertex), vertex);
      firsts[vertex + 1] = std::max(degree(vertex) - (has_loop ? 1 : 0), 1);
    });
    std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
    chained_.links.resize(firsts.back());
    for_rows(vertices(), team, [&](Index vertex) {
      ChainedRows::Link* link = &chained_.links[firsts[vertex]];
      *link = {static_cast<std::uint32_t>(vertex), 0};
      for (const Index target : outgoing_.row(vertex)) {
        if (target != vertex) *link++ = {static_cast<std::uint32_t>(target), firsts[target]};
      }
      chained_.links[firsts[vertex + 1] - 1].target |= ChainedRows::last;
    });
  });
  return chained_;
}

const Tiling& Graph::tiling(Team& team) const {
  std::call_once(has_tiling_, [&] {
    tiling_.names = order_by_patches(outgoing_, tiling_.places);
    Pattern tiled = blank_like(outgoing_);
    for_rows(vertices(), team,
             [&](Index place) { tiled.row_offsets[place + 1] = degree(tiling_.names[place + 1]); });
    make_room(tiled);
    for_rows(vertices(), team, [&](Index place) {
      Index* const row = tiled.column_indices.data() + tiled.row_offsets[place];
      const auto place_of = [&](Index vertex) { return tiling_.places[vertex]; };
      const std::span targets = outgoing_.row(tiling_.names[place + 1]);
      std::sort(row, std::transform(targets.begin(), targets.end(), row, place_of));
    });
    tiling_.graph = std::make_unique<Graph>(std::move(tiled), undirected_, team);
  });
  return tiling_;
}

}  // namespace sktune::search
