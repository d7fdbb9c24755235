// gpu.pull: each unvisited vertex looks for a visited one with an edge to it, which can only be in
// the frontier. It reads one bitmap of the visited and writes the other.
//
// A work-group sifts a tile of vertices in three steps, each on what the last one left, packed
// densely: the likeliest neighbour, then `probes` more by one item, then the rest by `lanes` items.

#define TILE_WORDS (TILE / 32)

// Only ends a loop early, so a stale value does no harm.
#ifdef HAS_WARPS
#define glance(word) (*(volatile local uint*)(word))
#else
#define glance(word) atomic_or(word, 0)
#endif

typedef struct {
  uint found[TILE_WORDS];
  uint miss_count;
  uint long_count;
  ushort misses[TILE];  // These count from the tile's first vertex.
  ushort long_rows[TILE];
} Sieve;

INLINE bool is_visited(const Search* search, uint vertex) {
  return (search->visited[vertex / 32] & bit_of(vertex)) != 0;
}

// The first visited one of a batch of neighbours, `stride` apart and short of `end`, or NONE.
INLINE uint probe(const Search* search, global const uint* sources, uint first, uint stride,
                  uint end) {
  uint neighbours[BATCH];
  bool hits[BATCH];
  FOR_BATCH(k) neighbours[k] = sources[first + k * stride < end ? first + k * stride : first];
  FOR_BATCH(k) hits[k] = is_visited(search, neighbours[k]);
  uint parent = NONE;
  FOR_BATCH(k) parent = hits[BATCH - 1 - k] ? neighbours[BATCH - 1 - k] : parent;
  return parent;
}

// Of several lanes that find a parent, the first counts.
INLINE void adopt(const Search* search, local Finds* finds, local Sieve* sieve, uint vertex,
                  uint parent) {
  if (atomic_or(&sieve->found[vertex % TILE / 32], bit_of(vertex)) & bit_of(vertex)) return;
  finds->vertices[atomic_inc(&finds->count)] = vertex;
  record(search, vertex, parent);
}

// An item takes adjacent vertices, so that they share a load and each local atomic.
INLINE void try_likeliest(const Search* search, local Finds* finds, local Sieve* sieve, uint base,
                          global const uint* likeliest, global const uint* has_edges) {
  const uint own = BATCH * get_local_id(0);
  const uint word = (base + own) / 32;
  if (word >= search->turn.words) return;
  const uint open = (has_edges[word] & ~search->visited[word]) >> (own % 32) & ((1 << BATCH) - 1);
  if (open == 0) return;
  const uint4 loaded = ((global const uint4*)likeliest)[(base + own) / 4];
  const uint parents[BATCH] = {loaded.x, loaded.y, loaded.z, loaded.w};
  uint vertices[BATCH];
  uint won = 0;
  FOR_BATCH(k) {
    vertices[k] = base + own + k;
    won |= (is_visited(search, open >> k & 1 ? parents[k] : 0) ? 1u : 0u) << k;
  }
  won &= open;
  keep(search, finds, won, vertices, parents);
  if (won != 0) atomic_or(&sieve->found[own / 32], won << (own % 32));
  const uint missed = open & ~won;
  if (missed == 0) return;
  uint place = atomic_add(&sieve->miss_count, popcount(missed));
  FOR_BATCH(k) {
    if (missed >> k & 1) sieve->misses[place++] = own + k;
  }
}

kernel void pull(SEARCH_PARAMETERS, global const uint* source_offsets, global const uint* sources,
                 global const uint* likeliest, global const uint* has_edges, uint probes,
                 uint lanes) {
  local Finds finds;
  local Sieve sieve;
  OPEN_SEARCH(search);
  log_frontier(&search);
  open_finds(&finds);
  global uint* next_visited = bitmaps + (search.now.bitmap ^ 1) * turn.words;
  const uint item = get_local_id(0);
  const uint count = has_turn(&search) ? turn.graph_vertices : 0;
  for (uint base = get_group_id(0) * TILE; base < count; base += get_num_groups(0) * TILE) {
    if (item < TILE_WORDS) sieve.found[item] = 0;
    if (item == 0) sieve.miss_count = sieve.long_count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    try_likeliest(&search, &finds, &sieve, base, likeliest, has_edges);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint miss = item; miss < sieve.miss_count; miss += ITEMS) {
      const uint vertex = base + sieve.misses[miss];
      const uint first = source_offsets[vertex] + 1;
      const uint row_end = source_offsets[vertex + 1];
      const uint end = min(first + probes, row_end);
      uint parent = NONE;
      for (uint edge = first; edge < end && parent == NONE; edge += BATCH) {
        parent = probe(&search, sources, edge, 1, end);
      }
      if (parent != NONE) {
        adopt(&search, &finds, &sieve, vertex, parent);
      } else if (end < row_end) {
        sieve.long_rows[atomic_inc(&sieve.long_count)] = vertex - base;
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint place = item / lanes; place < sieve.long_count; place += ITEMS / lanes) {
      const uint vertex = base + sieve.long_rows[place];
      const uint end = source_offsets[vertex + 1];
      for (uint edge = source_offsets[vertex] + 1 + probes + item % lanes;
           edge < end && (glance(&sieve.found[vertex % TILE / 32]) & bit_of(vertex)) == 0;
           edge += BATCH * lanes) {
        const uint parent = probe(&search, sources, edge, lanes, end);
        if (parent != NONE) adopt(&search, &finds, &sieve, vertex, parent);
      }
    }
    flush(&search, &finds);

    const uint word = base / 32 + item;
    if (item < TILE_WORDS && word < turn.words) {
      next_visited[word] = search.visited[word] | sieve.found[item];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  close_finds(&search, &finds);
  end_turn(&search, 1);
}
