// Solves for 8 to 64 right-hand sides in three launches. `spread` turns them so that each row's lie
// side by side, `solve_wide` gives a row one lane for each two of them, and `collect` turns x back.
// So an entry is read once for all of them, and every access to a vector is whole cache lines.
//
// As in tiles.cl, work-groups draw tickets and lanes poll the unknowns themselves.

#define TURN_ITEMS 256
#define TURN_VALUES 2048
#define MAX_WIDTH 64
#define ROUND_ENTRIES 4
#define LEVEL_SLOTS 8
#define NO_ROW 0xffffffffu
#define EARLIER_ROW 0
#define OWN_ROW 1

#define EACH_ENTRY(k) _Pragma("unroll") for (int k = 0; k < ROUND_ENTRIES; ++k)
#define EACH_VALUE(i)                                                                   \
  _Pragma("unroll") for (uint n = 0, i = get_local_id(0); n < TURN_VALUES / TURN_ITEMS; \
                         ++n, i += TURN_ITEMS)

// A work-group turns TURN_VALUES values through local memory. This is where one of them belongs.
typedef struct {
  uint row;
  uint column;
  uint local_place;
} Cell;

INLINE Cell cell_at(uint index, uint width_bits, bool rows_are_adjacent) {
  const uint height = TURN_VALUES >> width_bits;
  const uint row = rows_are_adjacent ? index & (height - 1) : index >> width_bits;
  const uint column =
      rows_are_adjacent ? (index << width_bits) / TURN_VALUES : index & ((1 << width_bits) - 1);
  const Cell cell = {get_group_id(0) * height + row, column, column * (height + 1) + row};
  return cell;
}

// `kinds` says for each row whether it is of an earlier segment, this one or a later one. Without
// it all are of this one.
INLINE uint kind_of(global const uchar* kinds, uint row) {
  return kinds ? kinds[row] : OWN_ROW;
}

kernel void spread(global Alarms* alarms, global const uchar* kinds, global const real* b,
                   global const real* x, global real* given, global bits* unknowns, uint rows,
                   uint first_column, uint columns, uint width_bits, global uint* tickets,
                   global uint* stamps) {
  local real block[TURN_VALUES + MAX_WIDTH];
  if (get_global_id(0) == 0) {
    tickets[0] = tickets[1] = 0;
    if (stamps && first_column == 0) stamp(stamps);
  }
  EACH_VALUE(index) {
    const Cell cell = cell_at(index, width_bits, true);
    real value = 0;
    if (cell.row < rows && cell.column < columns) {
      global const real* source = kind_of(kinds, cell.row) == EARLIER_ROW ? x : b;
      value = source[(first_column + cell.column) * (size_t)rows + cell.row];
    }
    block[cell.local_place] = without_nan(value);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH_VALUE(index) {
    const Cell cell = cell_at(index, width_bits, false);
    if (cell.row >= rows) continue;
    const size_t place = ((size_t)cell.row << width_bits) + cell.column;
    given[place] = block[cell.local_place];
    unknowns[place] =
        kind_of(kinds, cell.row) == EARLIER_ROW ? as_bits(block[cell.local_place]) : NOT_YET;
  }
}

kernel void collect(global Alarms* alarms, global const uchar* kinds, global real* x,
                    global const real* unknowns, uint rows, uint first_column, uint columns,
                    uint width_bits) {
  local real block[TURN_VALUES + MAX_WIDTH];
  EACH_VALUE(index) {
    const Cell cell = cell_at(index, width_bits, false);
    if (cell.row < rows) {
      block[cell.local_place] = unknowns[((size_t)cell.row << width_bits) + cell.column];
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH_VALUE(index) {
    const Cell cell = cell_at(index, width_bits, true);
    if (cell.row >= rows || cell.column >= columns || kind_of(kinds, cell.row) != OWN_ROW) continue;
    x[(first_column + cell.column) * (size_t)rows + cell.row] = block[cell.local_place];
    if (!isfinite(block[cell.local_place])) raise_alarm(alarms, ALARM_NOT_FINITE);
  }
}

// A row, in level order. A level's are padded to a multiple of LEVEL_SLOTS, so that the rows of a
// warp never wait for each other.
typedef struct {
  uint first_entry;
  uint end_entry;  // Where 1/diagonal is.
  uint row;
  uint gate;  // A row that is ready a level before the last dependency.
} __attribute__((aligned(16))) Slot;

// Waits for one word, which costs the memory system far less than waiting for whole rows.
INLINE void await_row(global bits* unknowns, uint row, uint width_bits, Patience* patience) {
  bits seen = row == NO_ROW ? 0 : NOT_YET;
  do {
    if (seen == NOT_YET) peek(unknowns + ((size_t)row << width_bits), &seen, 1);
  } while (holds_for_any_lane(seen == NOT_YET) && may_poll_again(patience));
}

// The rounds of a warp's rows end together, and only the last is on the critical path.
WAITING_FUNCTION void solve_slot(Slot slot, uint lane, global const uint* columns,
                                 global const real* values, global const real* given,
                                 global bits* unknowns, uint width_bits, Patience* patience) {
  const size_t place = ((size_t)slot.row << width_bits) + 2 * lane;
  real sums[2] = {0, 0};
  real reciprocal = 0;
  if (slot.row != NO_ROW) {
    sums[0] = stream_real(given + place);
    sums[1] = stream_real(given + place + 1);
    reciprocal = values[slot.end_entry];
  }
  const int length = slot.end_entry - slot.first_entry;
  int left = greatest_of_lanes((length + ROUND_ENTRIES - 1) / ROUND_ENTRIES) * ROUND_ENTRIES;
  for (; left > 0; left -= ROUND_ENTRIES) {
    uint needed[ROUND_ENTRIES];
    real factors[ROUND_ENTRIES];
    bits seen[ROUND_ENTRIES][2];
    EACH_ENTRY(k) {
      const bool exists = left - k <= length;
      needed[k] = exists ? columns[slot.end_entry - left + k] : NO_ROW;
      factors[k] = exists ? values[slot.end_entry - left + k] : 0;
      seen[k][0] = seen[k][1] = 0;
    }
    const bool is_last = left == ROUND_ENTRIES;
    if (is_last) await_row(unknowns, slot.gate, width_bits, patience);
    EACH_ENTRY(k) {
      if (needed[k] == NO_ROW) continue;
      glance_at_pair(unknowns + ((size_t)needed[k] << width_bits) + 2 * lane, seen[k]);
    }
    for (;;) {
      bool waiting = false;
      EACH_ENTRY(k) waiting |= is_missing(seen[k], 2);
      if (!holds_for_any_lane(waiting)) break;
      if (!may_poll_again(patience)) return;
      if (!is_last) await_row(unknowns, needed[ROUND_ENTRIES - 1], width_bits, patience);
      EACH_ENTRY(k) {
        if (!is_missing(seen[k], 2)) continue;
        peek(unknowns + ((size_t)needed[k] << width_bits) + 2 * lane, seen[k], 2);
      }
    }
    EACH_ENTRY(k) {
      sums[0] = fma(-factors[k], as_real(seen[k][0]), sums[0]);
      sums[1] = fma(-factors[k], as_real(seen[k][1]), sums[1]);
    }
  }
  const bits results[2] = {as_bits(sums[0] * reciprocal), as_bits(sums[1] * reciprocal)};
  if (slot.row != NO_ROW) publish(unknowns + place, results, 2);
}

// `tickets` is the counter, and then the word that `Patience` shares.
kernel void solve_wide(global Alarms* alarms, global const Slot* slots, global const uint* columns,
                       global const real* values, global const real* given, global bits* unknowns,
                       uint slot_count, uint width_bits, global uint* tickets, global uint* stamps,
                       global const uint* stamp_indices) {
  local uint drawn;
  const uint item = get_local_id(0);
  const uint lane_bits = width_bits - 1;
  for (;;) {
    if (item == 0) drawn = atomic_inc(tickets);
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint first_slot = drawn * (get_local_size(0) >> lane_bits);
    if (first_slot >= slot_count) break;
    Patience patience = {alarms, tickets + 1, 1, 0};
    const uint index = first_slot + (item >> lane_bits);
    Slot slot = {0, 0, NO_ROW, NO_ROW};
    if (index < slot_count) slot = slots[index];
    solve_slot(slot, item & ((1 << lane_bits) - 1), columns, values, given, unknowns, width_bits,
               &patience);
    if (stamps && slot.row != NO_ROW && item % WARP_LANES == 0) {
      stamp(stamps + stamp_indices[index / LEVEL_SLOTS]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
