// gpu.partitioned: a work-item condenses CHUNK_ROWS rows in its registers, and the GROUP_ITEMS of a
// work-group join their links by cyclic reduction in local memory, `span` of them to a piece.
//
// Where a piece holds whole systems that is the solve, and the data is read once. Otherwise a first
// launch leaves only each piece's link, and a last one repeats its arithmetic and finishes: reading
// the rows again costs less than writing factors and reading those. Between them this kernel runs
// on the links, compiled OF_LINKS, until one work-group can hold them all. Each work-group of the
// next launch solves those few for itself, which saves a launch.
//
// Both launches on a level run the same instructions, so they choose the same pivots.

typedef struct {
  uint leaves;     // OF_LINKS: how many there are for one column.
  uint pieces;     // For one column; or 0 if each piece holds whole systems.
  uint span;       // The work-items of a piece, a power of two.
  uint tile_rows;  // Of a work-group, unless INTERLEAVED.
  uint tiles;
  uint finishes;
  uint top_span;  // Above 1: the pieces' links are yet to be solved, and this many hold them.
  float leaf_rows;
} Pass;

// Of pieces that are parts of systems, in one work-group.
#define MOST_ABREAST 32

// A spare word after each row of banks keeps strides that are powers of two from colliding.
#define BANK_WORDS (1024 / REAL_BITS)
#define PADDED(index) ((index) + (index) / BANK_WORDS)

typedef union {
  Node tree[PADDED(GROUP_ITEMS)];
#if !defined(OF_LINKS) && !defined(INTERLEAVED)
  real stage[PADDED(GROUP_ITEMS * CHUNK_ROWS)];
#endif
} Shared;

// Joins the first `count` links in runs of `span`. A run's link ends in its first node, and each
// cut in the node to its right. The work-items that are still at work stay side by side.
INLINE void rise(local Node* tree, uint count, uint span, real tolerance, real leaf_rows) {
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint reach = 1; reach < span; reach *= 2) {
    const uint left = 2 * reach * get_local_id(0);
    if (left < count) {
      const Link one = tree[PADDED(left)].link, other = tree[PADDED(left + reach)].link;
      Cut cut;
      const Link both = join(one, other, &cut, least_pivot(tolerance, 2 * reach * leaf_rows));
      tree[PADDED(left)].link = both;
      tree[PADDED(left + reach)].cut = cut;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

INLINE void close_in_place(local Node* root, real least) {
  const Link link = root->link;
  const Ends ends = close(link, least);
  root->ends = ends;
}

// From each run's ends, in its first node, to every node's own.
INLINE void fall(local Node* tree, uint count, uint span) {
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint reach = span / 2; reach > 0; reach /= 2) {
    const uint left = 2 * reach * get_local_id(0);
    if (left < count) {
      Ends ends = tree[PADDED(left)].ends;
      const Cut cut = tree[PADDED(left + reach)].cut;
      const Ends right = split(cut, &ends);
      tree[PADDED(left + reach)].ends = right;
      tree[PADDED(left)].ends = ends;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

#if !defined(OF_LINKS) && !defined(INTERLEAVED)

// Memory is read and written a work-item to a word, and worked on a work-item to a chunk.
#define BY_WORD(k) ((k) * PADDED(GROUP_ITEMS) + PADDED((uint)get_local_id(0)))
#define BY_CHUNK(k) (PADDED((uint)get_local_id(0) * CHUNK_ROWS) + (k))

INLINE bool has_word(int k, uint count) {
  return k * GROUP_ITEMS < (int)count - (int)get_local_id(0);
}

INLINE void fetch(global const real* from, uint count, real padding, real* words) {
  from += get_local_id(0);
  UNROLLED for (int k = 0; k < CHUNK_ROWS; ++k) {
    words[k] = has_word(k, count) ? from[k * GROUP_ITEMS] : padding;
  }
}

INLINE void deal_chunks(local real* stage, real* words) {
  UNROLLED for (uint k = 0; k < CHUNK_ROWS; ++k) stage[BY_WORD(k)] = words[k];
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLLED for (uint k = 0; k < CHUNK_ROWS; ++k) words[k] = stage[BY_CHUNK(k)];
  barrier(CLK_LOCAL_MEM_FENCE);
}

// Systems that follow each other are one long system whose couplings are zero.
INLINE void read_tile(Batch batch, global const real* values, global const real* b, uint first,
                      uint count, local real* stage, Row* rows) {
  real lower[CHUNK_ROWS], diagonal[CHUNK_ROWS], upper[CHUNK_ROWS], rhs[CHUNK_ROWS];
  fetch(values + batch.lower_start + first, count, 0, lower);
  fetch(values + size_of(batch) + first, count, 1, diagonal);
  fetch(values + batch.upper_start + first, count, 0, upper);
  fetch(b + first, count, 0, rhs);
  uint row = (first + (uint)get_local_id(0) * CHUNK_ROWS) % batch.rows;
  deal_chunks(stage, lower);
  deal_chunks(stage, diagonal);
  deal_chunks(stage, upper);
  deal_chunks(stage, rhs);
  UNROLLED for (uint k = 0; k < CHUNK_ROWS; ++k) {
    rows[k].lower = row == 0 ? 0 : lower[k];
    row = row + 1 == batch.rows ? 0 : row + 1;
    rows[k].upper = row == 0 ? 0 : upper[k];
    rows[k].diagonal = diagonal[k];
    rows[k].rhs = rhs[k];
  }
}

INLINE void write_tile(global real* x, uint count, local real* stage, const real* words) {
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLLED for (uint k = 0; k < CHUNK_ROWS; ++k) stage[BY_CHUNK(k)] = words[k];
  barrier(CLK_LOCAL_MEM_FENCE);
  x += get_local_id(0);
  UNROLLED for (int k = 0; k < CHUNK_ROWS; ++k) {
    if (has_word(k, count)) x[k * GROUP_ITEMS] = stage[BY_WORD(k)];
  }
}

#endif

// `above` has a node for each piece, and `below` one for each leaf if they are links. A link is
// replaced by its ends.
kernel __attribute__((reqd_work_group_size(GROUP_ITEMS, 1, 1))) void partitioned(
    global Alarms* alarms, Batch batch, Pass pass, global const real* restrict values,
    global const real* restrict b, global real* restrict x, global Node* below,
    global Node* above) {
  local Shared shared;
  local Ends given[MOST_ABREAST];
  local Node* tree = shared.tree;
  const uint item = get_local_id(0);
  // A tile's columns run together, and the last launch starts where the first one ended: both find
  // the values in the cache.
  const uint column = (uint)get_group_id(0) % batch.columns;
  const uint turn = (uint)get_group_id(0) / batch.columns;
  const uint tile = pass.finishes ? pass.tiles - 1 - turn : turn;
  above += (size_t)column * pass.pieces;

#if defined(INTERLEAVED)
  // Neighbouring work-items take neighbouring systems, so their loads are adjacent as they are.
  const uint abreast = GROUP_ITEMS / pass.span;
  const uint blocks = (batch.systems + abreast - 1) / abreast;
  const uint own_piece = item & (abreast - 1), own_chunk = item / abreast;
  const uint system = tile % blocks * abreast + own_piece;
  const uint first = (tile / blocks * pass.span + own_chunk) * CHUNK_ROWS;
  const uint leaf = own_piece * pass.span + own_chunk;
  const uint piece = system * (pass.tiles / blocks) + tile / blocks;
#else
  const uint own_piece = 0, leaf = item, piece = tile;
#endif
  const bool is_root = (leaf & (pass.span - 1)) == 0;
  const bool is_open = piece < pass.pieces;
  const real piece_rows = pass.leaf_rows * pass.span;

  // No barrier is under a condition, which PoCL gets wrong: a step that is not wanted has no
  // rounds. The top comes first, while the registers are still free.
  const bool has_top = pass.top_span > 1;
  if (has_top && item < pass.top_span) {
    Link top = idle_link();
    if (item < pass.pieces) top = above[item].link;
    tree[PADDED(item)].link = top;
  }
  rise(tree, pass.top_span, pass.top_span, batch.tolerance, piece_rows);
  if (has_top && item == 0) {
    close_in_place(tree, least_pivot(batch.tolerance, piece_rows * pass.top_span));
  }
  fall(tree, pass.top_span, pass.top_span);
  Ends ends = {0};
  if (is_open && has_top) {
    ends = tree[PADDED(piece)].ends;
  } else if (is_open && pass.finishes) {
    ends = above[piece].ends;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

#if defined(OF_LINKS)
  const bool is_there = tile * GROUP_ITEMS + item < pass.leaves;
  below += (size_t)column * pass.leaves + tile * GROUP_ITEMS + item;
  Link link = idle_link();
  if (is_there) link = below->link;
#else
  b += column_start(batch, column);
  x += column_start(batch, column);
  Row rows[CHUNK_ROWS];
#if defined(INTERLEAVED)
  UNROLLED for (uint k = 0; k < CHUNK_ROWS; ++k) {
    rows[k] = read_row(batch, values, b, system, first + k);
  }
#else
  const uint first = tile * pass.tile_rows;
  const uint count = min(pass.tile_rows, size_of(batch) - first);
  read_tile(batch, values, b, first, count, shared.stage, rows);
#endif
  Chunk chunk;
  const Link link = condense(rows, &chunk, least_pivot(batch.tolerance, CHUNK_ROWS));
#endif

  local Node* own = tree + PADDED(leaf);
  own->link = link;
  if (is_root && is_open) given[own_piece] = ends;
  rise(tree, GROUP_ITEMS, pass.span, batch.tolerance, pass.leaf_rows);
  if (is_root && !pass.finishes) {
    if (is_open) above[piece].link = own->link;
  } else if (is_root && is_open) {
    own->ends = given[own_piece];
  } else if (is_root) {
    close_in_place(own, least_pivot(batch.tolerance, piece_rows));
  }
#ifdef HAS_WARPS
  if (!pass.finishes) return;
#endif
  fall(tree, GROUP_ITEMS, pass.finishes ? pass.span : 1);
  ends = own->ends;

#if defined(OF_LINKS)
  if (is_there && pass.finishes) below->ends = ends;
#else
  real words[CHUNK_ROWS];
  expand(&chunk, ends, words);
  real poison = 0;
  UNROLLED for (uint k = 0; k < CHUNK_ROWS; ++k) poison += 0 * words[k];
  if (pass.finishes && isnan(poison)) raise_alarm(alarms, ALARM_NOT_FINITE);
#if defined(INTERLEAVED)
  UNROLLED for (uint k = 0; k < CHUNK_ROWS; ++k) {
    if (!pass.finishes || !has_row(batch, system, first + k)) continue;
    x[place_of(batch, system, first + k)] = words[k];
  }
#else
  write_tile(x + first, pass.finishes ? count : 0, shared.stage, words);
#endif
#endif
}
