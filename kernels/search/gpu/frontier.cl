// What the kernels of a search share. This file is compiled in front of push.cl and pull.cl.
//
// Every kernel takes the frontier from the queue, marks what it finds in the bitmap of the visited,
// and appends it to the queue. So any variant can follow any other.
//
// The host queues launches without knowing the frontiers. Each launch reads the state that the one
// before left, and passes it on untouched unless the frontier is in its classes. No work-group
// waits for another, and launches alone order their memory.

// Loads are issued so many at a time, so that their latencies overlap.
#define BATCH 4
#define TILE (BATCH * ITEMS)
#define NONE 0xffffffffu
#define FOR_BATCH(k) _Pragma("unroll") for (uint k = 0; k < BATCH; ++k)

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

typedef struct {
  ulong ranked;  // See `rank_frontier`.
  uint depth;
  uint vertices;
  uint edges;
  uint unreached_edges;  // Before this frontier's are taken off.
  uint head;             // Where the frontier starts in the queue.
  uint bitmap;           // Which of the two is current.
} State;

typedef struct {
  uint vertices;
  uint edges;
  uint time;  // When its expansion began.
} LogEntry;

// A launch reads one state, adds up the next, and clears the third for the launch after it.
typedef struct {
  State states[3];
  uint begin_time;
  uint end_time;
  LogEntry log[LOG_CAPACITY];
} Control;

typedef struct {
  uint slot;  // Of the state to read.
  uint classes;
  uint class_count;
  uint log_depth;  // Of the log's first entry.
  uint graph_vertices;
  uint words;
} Turn;

#define SEARCH_PARAMETERS                                                                \
  global Alarms *alarms, Turn turn, global Control *control, global const uint *offsets, \
      global const uint *targets, global uint *queue, global uint *bitmaps, global uint *tree

typedef struct {
  Turn turn;
  State now;
  global State* next;
  global Control* control;
  global const uint* offsets;
  global const uint* targets;
  global uint* queue;
  global uint* visited;
  global uint* tree;
  uint found_edges;  // By this work-item.
} Search;

#define OPEN_SEARCH(search)                                  \
  Search search;                                             \
  search.turn = turn;                                        \
  search.now = control->states[turn.slot];                   \
  search.next = &control->states[(turn.slot + 1) % 3];       \
  search.control = control;                                  \
  search.offsets = offsets;                                  \
  search.targets = targets;                                  \
  search.queue = queue;                                      \
  search.visited = bitmaps + search.now.bitmap * turn.words; \
  search.tree = tree;                                        \
  search.found_edges = 0;                                    \
  if (get_global_id(0) == 0) clear(&control->states[(turn.slot + 2) % 3])

INLINE void clear(global State* state) {
  state->ranked = 0;
  state->vertices = 0;
  state->edges = 0;
}

INLINE uint bit_of(uint vertex) {
  return 1u << (vertex % 32);
}

// As `Classes::holds`, and only while the log has room.
INLINE bool has_turn(const Search* search) {
  const State now = search->now;
  const uint size = (31 - clz(now.edges | 1)) / 2;
  const bool is_closing = now.edges >= (now.unreached_edges - now.edges) / 16;
  const uint index = is_closing ? search->turn.class_count - 1 - size : size;
  return now.vertices > 0 && (search->turn.classes >> index & 1) != 0 &&
         now.depth - search->turn.log_depth < LOG_CAPACITY;
}

// Leaves `ranked` alone, which other work-groups may be adding to.
INLINE void pass_on(const Search* search) {
  global State* next = search->next;
  next->depth = search->now.depth;
  next->vertices = search->now.vertices;
  next->edges = search->now.edges;
  next->unreached_edges = search->now.unreached_edges;
  next->head = search->now.head;
  next->bitmap = search->now.bitmap;
}

INLINE void log_frontier(const Search* search) {
  if (get_global_id(0) != 0 || !has_turn(search)) return;
  global LogEntry* entry = &search->control->log[search->now.depth - search->turn.log_depth];
  entry->vertices = search->now.vertices;
  entry->edges = search->now.edges;
  stamp(&entry->time);
}

// Ends a launch that expands one frontier. If it had the turn, this writes all of the next state
// but the counts, and otherwise all of it.
INLINE void end_turn(const Search* search, uint changes_bitmap) {
  if (get_global_id(0) != 0) return;
  if (has_turn(search)) {
    search->next->depth = search->now.depth + 1;
    search->next->unreached_edges = search->now.unreached_edges - search->now.edges;
    search->next->head = search->now.head + search->now.vertices;
    search->next->bitmap = search->now.bitmap ^ changes_bitmap;
  } else {
    pass_on(search);
  }
}

INLINE void record(const Search* search, uint vertex, uint parent) {
  search->tree[vertex] = search->now.depth + 1;
  search->tree[search->turn.graph_vertices + vertex] = parent;
}

// A work-group gathers its finds here, so that a whole tile of them takes one global atomic.
typedef struct {
  uint count;
  uint edges;
  uint flushed;
  uint place;
  uint vertices[TILE];
} Finds;

// The barrier also keeps what one item does apart from the loops that follow, which have barriers
// of their own: PoCL miscompiles those if the optimizer merges the branches. For the same reason a
// launch without the turn loops no times, and doesn't return early.
INLINE void open_finds(local Finds* finds) {
  if (get_local_id(0) == 0) finds->count = finds->edges = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
}

// Records those of a batch whose bits are set in `won`.
INLINE void keep(const Search* search, local Finds* finds, uint won, const uint* vertices,
                 const uint* parents) {
  if (won == 0) return;
  uint place = atomic_add(&finds->count, popcount(won));
  FOR_BATCH(k) {
    if (won >> k & 1) {
      finds->vertices[place++] = vertices[k];
      record(search, vertices[k], parents[k]);
    }
  }
}

// Moves the finds to the queue. All items call it, and it begins and ends with a barrier.
INLINE void flush(Search* search, local Finds* finds) {
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) {
    const uint count = finds->count;
    finds->flushed = count;
    finds->place = count == 0 ? 0 : atomic_add(&search->next->vertices, count);
    finds->count = 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint start = search->now.head + search->now.vertices + finds->place;
  uint vertices[BATCH], degrees[BATCH];
  FOR_BATCH(k) {
    const uint place = k * ITEMS + get_local_id(0);
    vertices[k] = place < finds->flushed ? finds->vertices[place] : NONE;
    degrees[k] =
        vertices[k] == NONE ? 0 : search->offsets[vertices[k] + 1] - search->offsets[vertices[k]];
  }
  FOR_BATCH(k) {
    if (vertices[k] != NONE) search->queue[start + k * ITEMS + get_local_id(0)] = vertices[k];
    search->found_edges += degrees[k];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void close_finds(const Search* search, local Finds* finds) {
  barrier(CLK_LOCAL_MEM_FENCE);
  if (search->found_edges != 0) atomic_add(&finds->edges, search->found_edges);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0 && finds->edges != 0) atomic_add(&search->next->edges, finds->edges);
}

kernel void begin_search(SEARCH_PARAMETERS, uint source) {
  const uint count = turn.graph_vertices;
  if (get_global_id(0) == 0) {
    stamp(&control->begin_time);
    const State first = {0, 0, 1, offsets[source + 1] - offsets[source], offsets[count], 0, 0};
    control->states[(turn.slot + 1) % 3] = first;
    clear(&control->states[(turn.slot + 2) % 3]);
    queue[0] = source;
  }
  for (uint vertex = get_global_id(0); vertex < count; vertex += get_global_size(0)) {
    tree[vertex] = vertex == source ? 0 : NONE;
    tree[count + vertex] = vertex == source ? source : NONE;
  }
  for (uint word = get_global_id(0); word < turn.words; word += get_global_size(0)) {
    bitmaps[word] = word == source / 32 ? bit_of(source) : 0;
  }
}
