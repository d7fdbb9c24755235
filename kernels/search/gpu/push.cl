// Pushing: the frontier's vertices claim their unvisited neighbours. Whoever sets a vertex's bit is
// its parent, and no frontier starts before the last has ended, so depths are exact.

// Returns a bit for each of the vertices that this item was first to mark. NONE is no vertex.
// A look before the atomic spares most of them, but is one more trip to memory.
INLINE uint claim(const Search* search, const uint* vertices, bool looks_first) {
  uint seen[BATCH];
  FOR_BATCH(k) {
    seen[k] = vertices[k] == NONE ? NONE : 0;
    if (looks_first && vertices[k] != NONE) peek(search->visited + vertices[k] / 32, seen + k, 1);
  }
  FOR_BATCH(k) {
    const uint bit = bit_of(vertices[k]);
    if ((seen[k] & bit) == 0) seen[k] = atomic_or(search->visited + vertices[k] / 32, bit);
  }
  uint won = 0;
  FOR_BATCH(k) won |= ((seen[k] & bit_of(vertices[k])) == 0 ? 1u : 0u) << k;
  return won;
}

#define SCAN_WIDTH 16

typedef struct {
  uint values[ITEMS];
  uint subtotals[ITEMS / SCAN_WIDTH];
} Scan;

// Returns the sum of the earlier items' values, and of all.
INLINE uint2 scan_group(local Scan* scan, uint value) {
  const uint item = get_local_id(0);
  const uint own = item / SCAN_WIDTH;
  scan->values[item] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint before = 0;
  for (uint k = 0; k < SCAN_WIDTH; ++k) {
    before += k < item % SCAN_WIDTH ? scan->values[own * SCAN_WIDTH + k] : 0;
  }
  if (item % SCAN_WIDTH == SCAN_WIDTH - 1) scan->subtotals[own] = before + value;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint total = 0;
  for (uint k = 0; k < ITEMS / SCAN_WIDTH; ++k) {
    before += k < own ? scan->subtotals[k] : 0;
    total += scan->subtotals[k];
  }
  return (uint2)(before, total);
}

typedef struct {
  uint vertex;
  uint first;
  uint degree;
} Row;

INLINE Row row_of(const Search* search, uint vertex) {
  const uint first = search->offsets[vertex];
  const Row row = {vertex, first, search->offsets[vertex + 1] - first};
  return row;
}

// The row at a place in the frontier, or an empty one from `end` on.
INLINE Row row_at(const Search* search, uint place, uint end) {
  const Row empty = {0, 0, 0};
  return place < end ? row_of(search, search->queue[search->now.head + place]) : empty;
}

// A row among others whose edges are numbered in one sequence.
typedef struct {
  uint vertex;
  uint start;  // The number of its first edge.
  uint shift;  // From an edge's number to its place among the targets.
} Ranked;

// Pushes along the TILE edges from `first`, short of `end`, finding each one's row by bisection.
// A macro, since the rows are in local memory for one kernel and in global memory for another.
#define PUSH_TILE(search, finds, rows, row_count, first, end)                    \
  do {                                                                           \
    uint edges[BATCH], places[BATCH], vertices[BATCH], parents[BATCH];           \
    FOR_BATCH(k) {                                                               \
      edges[k] = (first) + k * ITEMS + get_local_id(0);                          \
      places[k] = 0;                                                             \
    }                                                                            \
    for (uint step = 1u << (31 - clz((uint)(row_count))); step > 0; step /= 2) { \
      FOR_BATCH(k) {                                                             \
        const uint further = min(places[k] + step, (uint)(row_count) - 1);       \
        if ((rows)[further].start <= edges[k]) places[k] = further;              \
      }                                                                          \
    }                                                                            \
    FOR_BATCH(k) {                                                               \
      const uint place = (rows)[places[k]].shift + edges[k];                     \
      parents[k] = (rows)[places[k]].vertex;                                     \
      vertices[k] = edges[k] < (end) ? (search)->targets[place] : NONE;          \
    }                                                                            \
    keep(search, finds, claim(search, vertices, true), vertices, parents);       \
    flush(search, finds);                                                        \
  } while (false)

// gpu.worklist: a work-group takes as many vertices as have about `tile_edges` edges, and deals
// those edges evenly to its items.
kernel void push_worklist(SEARCH_PARAMETERS, uint tile_edges) {
  local Finds finds;
  local Scan scan;
  local Ranked rows[ITEMS];
  OPEN_SEARCH(search);
  log_frontier(&search);
  open_finds(&finds);
  const uint count = has_turn(&search) ? search.now.vertices : 0;
  const uint mean_degree = max((search.now.edges + count - 1) / max(count, 1u), 1u);
  const uint share = clamp(tile_edges / mean_degree, 1u, (uint)ITEMS);
  for (uint first = get_group_id(0) * share; first < count; first += get_num_groups(0) * share) {
    const Row row = row_at(&search, first + get_local_id(0), min(first + share, count));
    const uint2 sums = scan_group(&scan, row.degree);
    const Ranked ranked = {row.vertex, sums.x, row.first - sums.x};
    rows[get_local_id(0)] = ranked;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint edge = 0;
    do {
      PUSH_TILE(&search, &finds, rows, share, edge, sums.y);
      edge += TILE;
    } while (edge < sums.y);
  }
  close_finds(&search, &finds);
  end_turn(&search, 0);
}

// gpu.edges, first launch: numbers the frontier's edges. One atomic reserves a tile's places and
// its edges' numbers together, so both rise in the same order and no scan spans work-groups.
kernel void rank_frontier(SEARCH_PARAMETERS, global Ranked* rows) {
  local Scan scan;
  local ulong reserved;
  OPEN_SEARCH(search);
  if (get_global_id(0) == 0) pass_on(&search);
  log_frontier(&search);
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint count = has_turn(&search) ? search.now.vertices : 0;
  for (uint first = get_group_id(0) * ITEMS; first < count; first += get_global_size(0)) {
    const Row row = row_at(&search, first + get_local_id(0), count);
    const uint2 sums = scan_group(&scan, row.degree);
    const uint taken = min(count - first, (uint)ITEMS);
    if (get_local_id(0) == 0) reserved = atom_add(&search.next->ranked, upsample(taken, sums.y));
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint start = (uint)reserved + sums.x;
    const Ranked ranked = {row.vertex, start, row.first - start};
    if (get_local_id(0) < taken) rows[(reserved >> 32) + get_local_id(0)] = ranked;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

// gpu.edges, second launch: work-groups take equal tiles of edges, however few rows hold them.
kernel void push_edges(SEARCH_PARAMETERS, global const Ranked* rows) {
  local Finds finds;
  OPEN_SEARCH(search);
  open_finds(&finds);
  const uint end = has_turn(&search) ? search.now.edges : 0;
  for (uint first = get_group_id(0) * TILE; first < end; first += get_num_groups(0) * TILE) {
    PUSH_TILE(&search, &finds, rows, search.now.vertices, first, end);
  }
  close_finds(&search, &finds);
  end_turn(&search, 0);
}

// Pushes one frontier of gpu.local. `counts` are the next one's vertices and edges.
INLINE void push_listed(const Search* search, local const Row* list, local Row* next_list,
                        local uint* counts) {
  const uint items = get_local_size(0);
  const uint count = search->now.vertices;
  // A row gets a power of two of lanes: enough for one batch each, or all that are idle.
  const uint wanted = clamp(max(search->now.edges / BATCH, items) / count, 1u, items);
  const uint lane_bits = 31 - clz(wanted);
  const uint lanes = 1u << lane_bits;
  for (uint place = get_local_id(0) >> lane_bits; place < count; place += items >> lane_bits) {
    const Row row = place < LOCAL_ROWS ? list[place] : row_at(search, place, count);
    for (uint edge = get_local_id(0) & (lanes - 1); edge < row.degree; edge += BATCH * lanes) {
      uint vertices[BATCH];
      FOR_BATCH(k) {
        const uint own = edge + k * lanes;
        vertices[k] = own < row.degree ? search->targets[row.first + own] : NONE;
      }
      // Rows are fetched while the claims are under way, which saves a trip to memory.
      Row found[BATCH];
      FOR_BATCH(k) found[k] = row_of(search, vertices[k] == NONE ? 0 : vertices[k]);
      const uint won = claim(search, vertices, false);
      if (won == 0) continue;
      uint next_place = atomic_add(counts, popcount(won));
      uint edges = 0;
      FOR_BATCH(k) {
        if (won >> k & 1) {
          record(search, vertices[k], row.vertex);
          search->queue[search->now.head + count + next_place] = vertices[k];
          if (next_place < LOCAL_ROWS) next_list[next_place] = found[k];
          edges += found[k].degree;
          ++next_place;
        }
      }
      atomic_add(counts + 1, edges);
    }
  }
}

// gpu.local: one work-group runs frontier after frontier, with one barrier between them and their
// rows in local memory. Those that don't fit there are read back from the queue.
kernel void push_local(SEARCH_PARAMETERS) {
  local Row lists[2][LOCAL_ROWS];
  local uint counts[3][2];  // They take turns as the states do.
  OPEN_SEARCH(search);
  const uint item = get_local_id(0);
  const uint listed = has_turn(&search) ? min(search.now.vertices, (uint)LOCAL_ROWS) : 0;
  for (uint place = item; place < listed; place += get_local_size(0)) {
    lists[0][place] = row_at(&search, place, listed);
  }
  if (item < 2) counts[0][item] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint step = 0; has_turn(&search); ++step) {
    log_frontier(&search);
    if (item < 2) counts[(step + 1) % 3][item] = 0;
    push_listed(&search, lists[step % 2], lists[(step + 1) % 2], counts[step % 3]);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    search.now.depth += 1;
    search.now.unreached_edges -= search.now.edges;
    search.now.head += search.now.vertices;
    search.now.vertices = counts[step % 3][0];
    search.now.edges = counts[step % 3][1];
  }
  if (item == 0) {
    pass_on(&search);
    stamp(&control->end_time);
  }
}
