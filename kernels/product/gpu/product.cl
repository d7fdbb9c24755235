// y = alpha A x + beta y, in each of the layouts. A launch serves up to WIDTH vectors with one pass
// over the matrix.
//
// A product is bound by memory, and a lane's loads depend on each other: first the column, then x.
// So a lane asks for DEPTH entries before it uses any.

#define EACH_ENTRY(k) _Pragma("unroll") for (uint k = 0; k < DEPTH; ++k)
#define EACH_VECTOR(v) _Pragma("unroll") for (uint v = 0; v < WIDTH; ++v)

// Every kernel's parameters begin with these. `vectors` is WIDTH, unless fewer are left.
#define JOB_PARAMETERS                                                                      \
  global Alarms *alarms, global const real *restrict x, global real *restrict y, uint rows, \
      uint columns, uint first_vector, uint vectors, real alpha, real beta,                 \
      global const real *restrict values
#define JOB                           \
  {alarms,                            \
   x + (ulong)first_vector * columns, \
   y + (ulong)first_vector * rows,    \
   rows,                              \
   columns,                           \
   vectors,                           \
   alpha,                             \
   beta}

typedef struct {
  global Alarms* alarms;
  global const real* x;
  global real* y;
  uint rows;
  uint columns;
  uint vectors;
  real alpha;
  real beta;
} Job;

typedef struct {
  real value[DEPTH];
  uint column[DEPTH];  // Valid even where there is no entry.
  bool is_entry[DEPTH];
} Entries;

INLINE real x_of(const Job* job, uint vector, uint column) {
  return job->x[(WIDTH == 1 ? 0 : (ulong)min(vector, job->vectors - 1) * job->columns) + column];
}

INLINE void accumulate(const Job* job, const Entries* entries, real* sums) {
  EACH_VECTOR(v) {
    real factors[DEPTH];
    EACH_ENTRY(k) factors[k] = x_of(job, v, entries->column[k]);
    EACH_ENTRY(k) sums[v] = fma(entries->value[k], entries->is_entry[k] ? factors[k] : 0, sums[v]);
  }
}

INLINE void store(const Job* job, uint vector, uint row, real sum) {
  if (vector >= job->vectors) return;
  global real* place = job->y + (ulong)vector * job->rows + row;
  const real result = job->beta == 0 ? job->alpha * sum : fma(job->alpha, sum, job->beta * *place);
  *place = result;
  if (!isfinite(result)) raise_alarm(job->alarms, ALARM_NOT_FINITE);
}

// Adds the entries at `first`, `first + stride` and so on, of which there are `count`.
INLINE void accumulate_strided(const Job* job, global const real* values,
                               global const uint* indices, uint first, uint stride, uint count,
                               real* sums) {
  for (uint rank = 0; rank < count; rank += DEPTH) {
    Entries entries;
    EACH_ENTRY(k) {
      const uint place = first + min(rank + k, count - 1) * stride;
      entries.is_entry[k] = rank + k < count;
      entries.column[k] = indices[place];
      entries.value[k] = values[place];
    }
    accumulate(job, &entries, sums);
  }
}

// A row has 2^lane_bits lanes of one warp.
kernel void multiply_csr(JOB_PARAMETERS, global const uint* restrict offsets,
                         global const uint* restrict indices, uint lane_bits) {
  local real exchange[WARP_LANES];
  const Job job = JOB;
  const uint lanes = 1 << lane_bits;
  const uint row = get_global_id(0) >> lane_bits;
  const uint lane = get_local_id(0) & (lanes - 1);
  real sums[WIDTH] = {0};
  if (row < rows) {
    const uint first = offsets[row];
    const uint count = (offsets[row + 1] - first + lanes - 1 - lane) >> lane_bits;
    accumulate_strided(&job, values, indices, first + lane, lanes, count, sums);
  }
  for (uint distance = lanes / 2; distance > 0; distance /= 2) {
    EACH_VECTOR(v) sums[v] += from_lane_above(sums[v], distance, exchange);
  }
  if (row < rows && lane == 0) EACH_VECTOR(v) store(&job, v, row, sums[v]);
}

kernel void multiply_ellpack(JOB_PARAMETERS, global const uint* restrict lengths,
                             global const uint* restrict indices, uint stride) {
  const Job job = JOB;
  const uint row = get_global_id(0);
  if (row >= rows) return;
  real sums[WIDTH] = {0};
  accumulate_strided(&job, values, indices, row, stride, lengths[row], sums);
  EACH_VECTOR(v) store(&job, v, row, sums[v]);
}

// slices.h describes the data. A slice is {first step, steps, first offset, form}, and a step is
// {base, mask}.
INLINE void accumulate_slice(const Job* job, global const real* values, global const uint2* steps,
                             global const ushort* offsets, uint count, uint lane, uint form,
                             real* sums) {
  for (uint rank = 0; rank < count; rank += DEPTH) {
    Entries entries;
    EACH_ENTRY(k) {
      const uint at = min(rank + k, count - 1);
      const uint place = at * WARP_LANES + lane;
      const uint2 step = steps[at];
      entries.is_entry[k] = rank + k < count && (step.y >> lane & 1) != 0;
      entries.column[k] = step.x + (form == 0   ? lane
                                    : form == 1 ? offsets[place]
                                                : stream_word((global const uint*)offsets + place));
      entries.value[k] = stream_real(values + place);
    }
    accumulate(job, &entries, sums);
  }
}

kernel void multiply_sell(JOB_PARAMETERS, global const uint4* restrict slices,
                          global const uint2* restrict steps, global const ushort* restrict offsets,
                          global const uint* restrict order) {
  const Job job = JOB;
  const uint position = get_global_id(0);
  if (position >= rows) return;
  const uint4 slice = slices[position / WARP_LANES];
  const uint row = order != 0 ? order[position] : position;
  const uint lane = position % WARP_LANES;
  values += (ulong)slice.x * WARP_LANES;
  steps += slice.x;
  offsets += (ulong)slice.z * WARP_LANES;
  real sums[WIDTH] = {0};
  // Each form gets a loop of its own, with no branch between its loads.
  if (slice.w == 0) {
    accumulate_slice(&job, values, steps, offsets, slice.y, lane, 0, sums);
  } else if (slice.w == 1) {
    accumulate_slice(&job, values, steps, offsets, slice.y, lane, 1, sums);
  } else {
    accumulate_slice(&job, values, steps, offsets, slice.y, lane, 2, sums);
  }
  EACH_VECTOR(v) store(&job, v, row, sums[v]);
}

// tiles.h describes these.
typedef struct {
  uint first_row;
  uint end_row;
  uint first_entry;
  uint end_entry;
  int partial;
} Tile;

typedef struct {
  uint row;
  uint first_partial;
  uint end_partial;
} LongRow;

// A gap after each run of DEPTH terms puts neighbouring runs into different banks.
#define TERM(index) terms[(index) + (index) / DEPTH]

// A long row takes whole runs at a time, so it holds its work-group up for little longer than a
// short one.
INLINE real sum_terms(local const real* terms, local const real* runs, uint first, uint end) {
  real sum = 0;
  for (; first < end && first % DEPTH != 0; ++first) sum += TERM(first);
  for (; first + DEPTH <= end; first += DEPTH) sum += runs[first / DEPTH];
  for (; first < end; ++first) sum += TERM(first);
  return sum;
}

// A work-group multiplies a tile's entries side by side, whatever their rows, and then adds them up
// in local memory. `ends` tells where in its tile each row ends.
kernel void multiply_tiles(JOB_PARAMETERS, global const Tile* restrict tiles,
                           global const ushort* restrict ends, global const uint* restrict indices,
                           global real* restrict partials) {
  local real terms[TILE_ITEMS * (DEPTH + 1)];
  local real runs[TILE_ITEMS];
  const Job job = JOB;
  const Tile tile = tiles[get_group_id(0)];
  const uint item = get_local_id(0);
  const uint count = tile.end_entry - tile.first_entry;
  Entries entries;
  EACH_ENTRY(k) {
    entries.is_entry[k] = k * TILE_ITEMS + item < count;
    const uint place = entries.is_entry[k] ? tile.first_entry + k * TILE_ITEMS + item : 0;
    entries.column[k] = stream_word(indices + place);
    entries.value[k] = stream_real(values + place);
  }
  for (uint v = 0; v < (WIDTH == 1 ? 1 : vectors); ++v) {
    real factors[DEPTH];
    EACH_ENTRY(k) factors[k] = x_of(&job, v, entries.column[k]);
    EACH_ENTRY(k) TERM(k * TILE_ITEMS + item) = entries.value[k] * factors[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    real run = 0;
    EACH_ENTRY(k) run += terms[item * (DEPTH + 1) + k];
    runs[item] = run;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint row = tile.first_row + item; row < tile.end_row; row += TILE_ITEMS) {
      const real sum = sum_terms(terms, runs, row == tile.first_row ? 0 : ends[row - 1],
                                 tile.partial < 0 ? ends[row] : count);
      if (tile.partial < 0) {
        store(&job, v, row, sum);
      } else {
        partials[tile.partial * WIDTH + v] = sum;
      }
    }
    if (WIDTH > 1) barrier(CLK_LOCAL_MEM_FENCE);
  }
}

// A work-group of one warp for each long row.
kernel void finish_long_rows(JOB_PARAMETERS, global const LongRow* restrict long_rows,
                             global const real* restrict partials) {
  local real exchange[WARP_LANES];
  const Job job = JOB;
  const LongRow parts = long_rows[get_group_id(0)];
  real sums[WIDTH] = {0};
  for (uint part = parts.first_partial + get_local_id(0); part < parts.end_partial;
       part += WARP_LANES) {
    EACH_VECTOR(v) sums[v] += partials[part * WIDTH + min(v, vectors - 1)];
  }
  for (uint distance = WARP_LANES / 2; distance > 0; distance /= 2) {
    EACH_VECTOR(v) sums[v] += from_lane_above(sums[v], distance, exchange);
  }
  if (get_local_id(0) == 0) EACH_VECTOR(v) store(&job, v, parts.row, sums[v]);
}
