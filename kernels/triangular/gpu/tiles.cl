// Solves any number of levels in one launch. slices.h describes the data.
//
// A work-group draws a ticket, and with it the next tile. So whatever it waits for has been drawn
// before and is being worked on, however many work-groups the device runs at once.
//
// A row's "far" dependencies are polled in `ready`, a copy of x in which all ones means "not yet":
// one trip to memory and no fence. Each run resets a second copy, for the next run. With NEAR, the
// dependencies within a tile go through local memory instead, which is several times quicker.
//
// A ticket is for WIDTH right-hand sides, which lie side by side in `ready`.

#define NO_ENTRY 0xffffffffu
#define EARLIER_MARK 0x80000000u
#define AWAITED_MARK 0x80000000u
#define PART_MARK 0x40000000u
#define LANE_ENTRIES 4

#define EACH_ENTRY(k) _Pragma("unroll") for (int k = 0; k < LANE_ENTRIES; ++k)
#define EACH_COLUMN(c) _Pragma("unroll") for (uint c = 0; c < WIDTH; ++c)

typedef struct {
  uint first_position;
  uint first_word;
  uint heads;
  uint depth;
  uint gate;
  uint stamp_index;
  uint shape;  // Bytes: lanes, span, near depth, near span.
  uint sync;   // Bytes: step, warps at its barrier, warps at the next one's, has earlier entries.
} __attribute__((aligned(32))) Slice;

// What one ticket works on.
typedef struct {
  global const uint* words;
  global const real* values;
  global const real* b;
  global real* x;
  uint rows;
  uint columns;  // WIDTH, unless fewer are left.
  global bits* ready;
  global bits* spare;
  local real* nearby;  // For each column: 0, and then a result for each lane of the tile.
  local real* exchange;
  Patience patience;
} Job;

// Where a lane stands in its slice.
typedef struct {
  uint index;
  uint rank;       // Of its row.
  uint offset;     // From its row's first lane.
  uint remaining;  // Lanes from this one to the end of its row; 0 for an unused lane.
} Lane;

INLINE uint byte_of(uint word, uint index) {
  return word >> (8 * index) & 255;
}

INLINE Lane place_lane(const Slice* slice) {
  const uint index = get_local_id(0) % WARP_LANES;
  const uint lanes = byte_of(slice->shape, 0);
  const uint up_to_here = slice->heads & ((2u << index) - 1);
  const uint above = slice->heads ^ up_to_here;
  const uint end = above != 0 ? 31 - clz(above & -above) : lanes;
  const Lane lane = {index, popcount(up_to_here) - 1, index - (31 - clz(up_to_here)),
                     index < lanes ? end - index : 0};
  return lane;
}

INLINE void add_lane_above(real* sums, Lane lane, uint distance, local real* exchange) {
  EACH_COLUMN(c) {
    const real above = from_lane_above(sums[c], distance, exchange);
    if (distance < lane.remaining) sums[c] += above;
  }
}

// Leaves in each row's first lane the sums over its first `span` lanes.
INLINE void sum_lanes(real* sums, Lane lane, uint span, local real* exchange) {
#ifdef HAS_WARPS
  if (span <= 1) return;
  add_lane_above(sums, lane, 1, exchange);
  if (span <= 2) return;
  add_lane_above(sums, lane, 2, exchange);
  if (span <= 4) return;
  add_lane_above(sums, lane, 4, exchange);
  if (span <= 8) return;
  add_lane_above(sums, lane, 8, exchange);
  add_lane_above(sums, lane, 16, exchange);
#else
  for (uint distance = 1; distance < WARP_LANES; distance *= 2) {
    add_lane_above(sums, lane, distance, exchange);
  }
#endif
}

// Until a slice's turn is close it polls just this word, so as not to crowd out the workers.
INLINE void await_gate(Job* job, uint gate) {
  bits seen = NOT_YET;
  do {
    peek(job->ready + gate * (size_t)WIDTH, &seen, 1);
  } while (holds_for_any_lane(seen == NOT_YET) && may_poll_again(&job->patience));
}

// Takes a round of this lane's far entries off its sums. The first round starts below entry 0, so
// that the last one is full. That one adds b as well, which by then has had time to arrive.
INLINE void subtract_far(Job* job, const Slice* slice, Lane lane, int first, const real* given,
                         real* sums) {
  const uint lanes = byte_of(slice->shape, 0);
  const uint start = slice->first_word + popcount(slice->heads) + lane.index;
  uint words[LANE_ENTRIES];
  real values[LANE_ENTRIES];
  bits unknowns[LANE_ENTRIES][WIDTH];
  EACH_ENTRY(k) {
    words[k] = NO_ENTRY;
    values[k] = 0;
    if (first + k >= 0 && lane.remaining != 0) {
      words[k] = stream_word(job->words + (start + (first + k) * lanes));
      values[k] = stream_real(job->values + (start + (first + k) * lanes));
    }
  }
  if (first + LANE_ENTRIES == slice->depth) {
    EACH_COLUMN(c) sums[c] += without_nan(given[c]);
    if (slice->gate != NO_ENTRY) await_gate(job, slice->gate);
  }

  EACH_ENTRY(k) EACH_COLUMN(c) unknowns[k][c] = words[k] < EARLIER_MARK ? NOT_YET : 0;
  if (byte_of(slice->sync, 3) != 0) {
    EACH_COLUMN(c) {
      real earlier[LANE_ENTRIES];
      EACH_ENTRY(k) {
        const bool exists = words[k] >= EARLIER_MARK && words[k] != NO_ENTRY && c < job->columns;
        earlier[k] = exists ? job->x[c * job->rows + words[k] - EARLIER_MARK] : 0;
      }
      EACH_ENTRY(k) unknowns[k][c] |= as_bits(without_nan(earlier[k]));
    }
  }
  for (;;) {
    EACH_ENTRY(k) {
      if (is_missing(unknowns[k], WIDTH))
        peek(job->ready + words[k] * (size_t)WIDTH, unknowns[k], WIDTH);
    }
    bool waiting = false;
    EACH_ENTRY(k) waiting |= is_missing(unknowns[k], WIDTH);
    if (!holds_for_any_lane(waiting)) break;
    if (!may_poll_again(&job->patience)) return;
  }
  EACH_COLUMN(c) {
    EACH_ENTRY(k) sums[c] = fma(-values[k], as_real(unknowns[k][c]), sums[c]);
  }
}

INLINE void solve_slice(Job* job, const Slice* slice, uint slice_index) {
  const Lane lane = place_lane(slice);
  const uint rows = popcount(slice->heads);
  uint head = PART_MARK;  // Other lanes act like parts that nobody awaits.
  real reciprocal = 0;
  if (lane.offset == 0 && lane.remaining != 0) {
    head = stream_word(job->words + (slice->first_word + lane.rank));
    reciprocal = stream_real(job->values + (slice->first_word + lane.rank));
  }
#if NEAR
  local real* near_places[LANE_ENTRIES];
  real near_values[LANE_ENTRIES];
  EACH_ENTRY(k) {
    const uint rank = lane.offset * LANE_ENTRIES + k;
    const uint place =
        slice->first_word + slice->depth * byte_of(slice->shape, 0) + (rank + 1) * rows + lane.rank;
    uint word = 0;
    near_values[k] = 0;
    if (lane.remaining != 0 && rank < byte_of(slice->shape, 2)) {
      word = stream_word(job->words + place);
      near_values[k] = stream_real(job->values + place);
    }
    near_places[k] = job->nearby + word;
  }
#endif
  const uint row = head & ~(AWAITED_MARK | PART_MARK);
  const uint position = slice->first_position + lane.rank;
  real given[WIDTH];
  real sums[WIDTH];
  EACH_COLUMN(c) {
    given[c] = (head & PART_MARK) == 0 && c < job->columns ? job->b[c * job->rows + row] : 0;
    sums[c] = 0;
  }

  int first = (int)((slice->depth - 1) % LANE_ENTRIES) + 1 - LANE_ENTRIES;
  if (slice->depth == 0) first = -LANE_ENTRIES;
  do {
    subtract_far(job, slice, lane, first, given, sums);
    first += LANE_ENTRIES;
  } while (first != slice->depth);
  sum_lanes(sums, lane, byte_of(slice->shape, 1), job->exchange);

#if NEAR
  EACH_COLUMN(c) sums[c] = lane.offset == 0 ? sums[c] : 0;
  const uint column_stride = 1 + MAX_GROUP_ITEMS;
  local real* own_place = job->nearby + (1 + slice_index * WARP_LANES + lane.index);
  uint next_lanes = byte_of(slice->sync, 2) * WARP_LANES;
  EACH_COLUMN(c) SETTLE_REAL(sums[c]);
  EACH_ENTRY(k) SETTLE_POINTER(near_places[k]);
  SETTLE_POINTER(own_place);
  SETTLE_WORD(next_lanes);
  await_step(byte_of(slice->sync, 0), byte_of(slice->sync, 1) * WARP_LANES);
  EACH_COLUMN(c) {
    EACH_ENTRY(k) sums[c] = fma(-near_values[k], near_places[k][c * column_stride], sums[c]);
  }
  sum_lanes(sums, lane, byte_of(slice->shape, 3), job->exchange);
  EACH_COLUMN(c) own_place[c * column_stride] = sums[c] * reciprocal;
  finish_step(byte_of(slice->sync, 0), next_lanes);
#endif

  bits results[WIDTH];
  EACH_COLUMN(c) results[c] = as_bits(sums[c] * reciprocal);
  if ((head & AWAITED_MARK) != 0) {
    publish(job->ready + position * (size_t)WIDTH, results, WIDTH);
    EACH_COLUMN(c) job->spare[position * (size_t)WIDTH + c] = NOT_YET;
  }
  EACH_COLUMN(c) {
    if ((head & PART_MARK) != 0 || c >= job->columns) continue;
    job->x[c * job->rows + row] = as_real(results[c]);
    if (!isfinite(as_real(results[c]))) raise_alarm(job->patience.alarms, ALARM_NOT_FINITE);
  }
}

// The columns go in `bundles` of WIDTH. Bundle i uses the one of its two `copies` that bit i of
// `parities` names. `tickets` is the counter, and then the word that `Patience` shares.
kernel void solve_tiles(global Alarms* alarms, global const Slice* slices, global const uint* words,
                        global const real* values, global const real* b, global real* x,
                        global bits* copies, global uint* tickets, uint first_ticket,
                        uint first_tile, uint tiles, uint tile_slices, uint rows, uint positions,
                        uint first_column, uint columns, uint bundles, uint parities,
                        global uint* stamps) {
  local uint drawn;
  local real exchange[WARP_LANES];
  local real nearby[NEAR ? WIDTH * (1 + MAX_GROUP_ITEMS) : 1];
  const uint item = get_local_id(0);
  if (NEAR && item < WIDTH) nearby[item * (1 + MAX_GROUP_ITEMS)] = 0;

  for (;;) {
    if (item == 0) drawn = atomic_inc(tickets) - first_ticket;
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint ticket = drawn;
    if (ticket >= tiles * bundles) break;
    if (stamps && ticket == 0 && item == 0) stamp(stamps);

    const uint tile = bundles == 1 ? ticket : ticket / bundles;
    const uint bundle = ticket - tile * bundles;
    const size_t column_start = (first_column + bundle * WIDTH) * (size_t)rows;
    const uint copy = 2 * bundle + (parities >> bundle & 1);
    Job job = {words,
               values,
               b + column_start,
               x + column_start,
               rows,
               WIDTH == 1 ? 1 : columns - bundle * WIDTH,
               copies + copy * WIDTH * (size_t)positions,
               copies + (copy ^ 1) * WIDTH * (size_t)positions,
               nearby,
               exchange,
               {alarms, tickets + 1, ~first_ticket, 0}};
#ifdef HAS_WARPS
    for (uint index = same_in_all_lanes(item / WARP_LANES); index < tile_slices;
         index += NEAR ? tile_slices : get_local_size(0) / WARP_LANES) {
#else
    for (uint index = 0; index < tile_slices; ++index) {
#endif
      global const Slice* stored = slices + ((first_tile + tile) * tile_slices + index);
      const Slice slice = *stored;
      solve_slice(&job, &slice, index);
      if (stamps && stored->stamp_index != 0 && item % WARP_LANES == 0) {
        stamp(stamps + stored->stamp_index);
      }
#ifndef HAS_WARPS
      // Lanes may run one after another, and the next slice polls what any of them has published.
      barrier(CLK_LOCAL_MEM_FENCE);
#endif
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
