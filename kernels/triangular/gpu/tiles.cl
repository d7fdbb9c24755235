// Solves any number of levels in one launch. slices.h describes the data.
//
// A work-group draws a ticket, and with it the next tile. So whatever it waits for has been drawn
// before and is being worked on, however many work-groups the device runs at once.
//
// A row's "far" dependencies are polled in `ready`, a copy of x in which all ones means "not yet":
// one trip to memory and no fence. Each run resets a second copy, for the next run. With NEAR, the
// dependencies within a tile go through local memory instead, which is several times quicker.

#define NOT_YET ((bits) - 1)
#define NO_ENTRY 0xffffffffu
#define EARLIER_MARK 0x80000000u
#define NEAR_ENTRIES 4
#define MAX_SLICES 32

typedef struct {
  uint first_position;
  uint first_word;
  uint heads;
  uint depth;
  uint gate;
  uint stamp_index;
  uint shape;  // Bytes: lanes, span, near depth, near span.
  uint sync;   // Bytes: step, warps at its barrier, warps at the next one's. Then 0.
} __attribute__((aligned(32))) Slice;

typedef struct {
  global Alarms* alarms;
  global const uint* words;
  global const real* values;
  global const real* b;
  global real* x;
  global bits* ready;
  global bits* spare;
} Data;

// Where a lane stands in its slice.
typedef struct {
  uint index;
  uint rank;       // Of its row.
  uint offset;     // From its row's first lane.
  uint remaining;  // Lanes from this one to the end of its row; 0 for an unused lane.
} Lane;

uint byte_of(uint word, uint index) {
  return word >> (8 * index) & 255;
}

Lane place_lane(const Slice* slice, uint index) {
  const uint lanes = byte_of(slice->shape, 0);
  const uint up_to_here = slice->heads & ((2u << index) - 1);
  const uint above = slice->heads ^ up_to_here;
  const uint end = above != 0 ? 31 - clz(above & -above) : lanes;
  const Lane lane = {index, popcount(up_to_here) - 1, index - (31 - clz(up_to_here)),
                     index < lanes ? end - index : 0};
  return lane;
}

// Leaves in each row's first lane the sum over its first `span` lanes.
real sum_lanes(real sum, Lane lane, uint span, local real* exchange) {
#ifdef HAS_WARPS
#pragma unroll
  for (uint distance = 1; distance < WARP_LANES; distance *= 2) {
    if (distance >= span) break;
#else
  for (uint distance = 1; distance < WARP_LANES; distance *= 2) {
#endif
    const real above = from_lane_above(sum, distance, exchange);
    if (distance < lane.remaining) sum += above;
  }
  return sum;
}

bits first_look(const Data* data, uint word) {
  if (word == NO_ENTRY) return 0;
  if (word < EARLIER_MARK) return peek(data->ready + word);
  // An earlier segment's x, which may be any NaN. Clearing a bit keeps it from reading "not yet".
  const bits earlier = as_bits(data->x[word - EARLIER_MARK]);
  return earlier == NOT_YET ? NOT_YET - 1 : earlier;
}

// This lane's share of the far entries. They come in rounds, the latest to be ready last.
real sum_far(const Data* data, const Slice* slice, Lane lane, uint first_word) {
  const uint lanes = byte_of(slice->shape, 0);
  const int depth = lane.remaining != 0 ? slice->depth : 0;
  real sum = 0;
  uint polls = 0;
  for (int first = -(-depth & (FAR_ENTRIES - 1)); first < depth; first += FAR_ENTRIES) {
    uint words[FAR_ENTRIES];
    real values[FAR_ENTRIES];
    bits unknowns[FAR_ENTRIES];
#pragma unroll
    for (int k = 0; k < FAR_ENTRIES; ++k) {
      const uint place = first_word + (first + k) * lanes + lane.index;
      words[k] = first + k >= 0 ? data->words[place] : NO_ENTRY;
      values[k] = first + k >= 0 ? data->values[place] : 0;
    }
    // Until the turn of this slice is close it polls just one word, not to crowd out the workers.
    if (first + FAR_ENTRIES >= depth && slice->gate != NO_ENTRY) {
      while (peek(data->ready + slice->gate) == NOT_YET && may_poll_again(&polls, data->alarms)) {
      }
    }
    bool waiting = false;
#pragma unroll
    for (int k = 0; k < FAR_ENTRIES; ++k) unknowns[k] = first_look(data, words[k]);
#pragma unroll
    for (int k = 0; k < FAR_ENTRIES; ++k) waiting |= unknowns[k] == NOT_YET;
    while (waiting && may_poll_again(&polls, data->alarms)) {
#pragma unroll
      for (int k = 0; k < FAR_ENTRIES; ++k) {
        if (unknowns[k] == NOT_YET) unknowns[k] = peek(data->ready + words[k]);
      }
      waiting = false;
#pragma unroll
      for (int k = 0; k < FAR_ENTRIES; ++k) waiting |= unknowns[k] == NOT_YET;
    }
#pragma unroll
    for (int k = 0; k < FAR_ENTRIES; ++k) {
      // After a time-out, the mark must not spread through the arithmetic into `ready`.
      if (!waiting) sum += values[k] * as_real(unknowns[k]);
    }
  }
  return sum;
}

// `nearby` holds 0, and then the tile's x with a place for each lane.
void solve_slice(const Data* data, const Slice* slice, uint slice_index, local real* nearby,
                 local real* exchange) {
  const Lane lane = place_lane(slice, get_local_id(0) % WARP_LANES);
  const bool is_head = lane.offset == 0 && lane.remaining != 0;
  const uint rows = popcount(slice->heads);
  const uint position = slice->first_position + lane.rank;
  const uint first_far_word = slice->first_word + rows;

  uint row = 0;
  real reciprocal = 0;
  if (is_head) {
    row = data->words[slice->first_word + lane.rank];
    reciprocal = data->values[slice->first_word + lane.rank];
    data->spare[position] = NOT_YET;
  }
#if NEAR
  uint near_places[NEAR_ENTRIES];
  real near_values[NEAR_ENTRIES];
#pragma unroll
  for (uint k = 0; k < NEAR_ENTRIES; ++k) {
    const uint rank = lane.offset * NEAR_ENTRIES + k;
    const bool exists = lane.remaining != 0 && rank < byte_of(slice->shape, 2);
    const uint place =
        first_far_word + slice->depth * byte_of(slice->shape, 0) + rank * rows + lane.rank;
    near_places[k] = exists ? data->words[place] : 0;
    near_values[k] = exists ? data->values[place] : 0;
  }
#endif
  const real given = is_head ? data->b[row] : 0;

  real sum = sum_far(data, slice, lane, first_far_word);
  sum = sum_lanes(sum, lane, byte_of(slice->shape, 1), exchange);
  // The NaN that a caller gives may be the mark, whereas those that arithmetic makes are not.
  sum = is_head ? (isnan(given) ? INFINITY : given) - sum : 0;

#if NEAR
  await_step(byte_of(slice->sync, 0), byte_of(slice->sync, 1));
  const real other =
      near_values[0] * nearby[near_places[0]] + near_values[1] * nearby[near_places[1]];
  sum -= near_values[2] * nearby[near_places[2]];
  sum -= near_values[3] * nearby[near_places[3]];
  sum = sum_lanes(sum - other, lane, byte_of(slice->shape, 3), exchange);
#endif
  const real result = sum * reciprocal;
#if NEAR
  if (is_head) nearby[1 + slice_index * WARP_LANES + lane.rank] = result;
  finish_step(byte_of(slice->sync, 0), byte_of(slice->sync, 2));
#endif
  if (is_head) {
    publish(data->ready + position, as_bits(result));
    data->x[row] = result;
    if (!isfinite(result)) raise_alarm(data->alarms, ALARM_NOT_FINITE);
  }
}

// Column c of the right-hand sides uses the copy of `copies` that bit c of `parities` names.
kernel void solve_tiles(global Alarms* alarms, global const Slice* slices, global const uint* words,
                        global const real* values, global const real* b, global real* x,
                        global bits* copies, global uint* tickets, uint first_ticket, uint tiles,
                        uint tile_slices, uint rows, uint positions, uint first_column,
                        uint columns, uint parities, global uint* stamps) {
  local uint drawn;
  local real exchange[WARP_LANES];
  local real nearby[NEAR ? 1 + MAX_SLICES * WARP_LANES : 1];
  const uint item = get_local_id(0);
  if (item == 0) nearby[0] = 0;

  for (;;) {
    if (item == 0) drawn = atomic_inc(tickets) - first_ticket;
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint ticket = drawn;
    if (ticket >= tiles * columns) break;
    if (stamps && ticket == 0 && item == 0) stamp(stamps);

    const uint tile = columns == 1 ? ticket : ticket / columns;
    const uint column = ticket - tile * columns;
    const size_t column_start = (first_column + column) * (size_t)rows;
    const uint copy = 2 * column + (parities >> column & 1);
    const Data data = {alarms,
                       words,
                       values,
                       b + column_start,
                       x + column_start,
                       copies + copy * (size_t)positions,
                       copies + (copy ^ 1) * (size_t)positions};
#ifdef HAS_WARPS
    for (uint index = item / WARP_LANES; index < tile_slices;
         index += get_local_size(0) / WARP_LANES) {
#else
    for (uint index = 0; index < tile_slices; ++index) {
#endif
      const Slice slice = slices[tile * tile_slices + index];
      solve_slice(&data, &slice, index, nearby, exchange);
      if (stamps && slice.heads != 0 && item % WARP_LANES == 0) stamp(stamps + slice.stamp_index);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
