// The fused pass of space.h. One kernel serves every formula: a null vector is a term or a sum that
// isn't there. Those tests come out the same for all work-items, and memory sets the pace anyway.
//
// Each work-group leaves its share of a sum in `partials`, and the last to arrive adds those up in
// a fixed order. So equal input gives equal bits, and no scalar has to visit the host.

#define THRESHOLD 1
#define STOPPED 2
#define DOT 0
#define WATCHED_NORM 2

// A term's factor is two ratios. Each is a word with the numbers of two scalars.
typedef struct {
  uint ratios[12];
  uint negated;  // A bit for each term.
} Factors;

// One work-group writes scalars that the others have read in the same launch.
INLINE real scalar(global bits* scalars, uint number) {
  bits value;
  peek(scalars + number, &value, 1);
  return as_real(value);
}

INLINE void set_scalar(global bits* scalars, uint number, real value) {
  const bits word = as_bits(value);
  publish(scalars + number, &word, 1);
}

INLINE real value_of(global bits* scalars, uint ratio) {
  const real above = scalar(scalars, ratio & 0xffff);
  const real below = scalar(scalars, ratio >> 16);
  return above == 0 ? 0 : above / below;
}

// A sum is a word with the number of its scalar and, above that, its reduction.
INLINE void finish_sum(global bits* scalars, uint sum, real total) {
  const real result = sum >> 16 == DOT ? total : sqrt(total);
  set_scalar(scalars, sum & 0xffff, result);
  if (sum >> 16 != WATCHED_NORM) return;
  if (!(result > scalar(scalars, THRESHOLD) && isfinite(result))) set_scalar(scalars, STOPPED, 1);
}

// Leaves the work-group's totals of both sums in the first item's.
INLINE void add_up(real* sums, local real* shares) {
  const uint item = get_local_id(0);
  shares[item] = sums[0];
  shares[GROUP_ITEMS + item] = sums[1];
  for (uint distance = GROUP_ITEMS / 2; distance > 0; distance /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < distance) {
      shares[item] = sums[0] += shares[item + distance];
      shares[GROUP_ITEMS + item] = sums[1] += shares[GROUP_ITEMS + item + distance];
    }
  }
}

// Leaves the work-group's sums for the last one, which sets the count back for the next launch.
INLINE bool arrives_last(global bits* partials, global uint* arrivals, const real* sums) {
  const bits pair[2] = {as_bits(sums[0]), as_bits(sums[1])};
  publish(partials + 2 * get_group_id(0), pair, 2);
  fence_device();
  if (atomic_inc(arrivals) + 1 != get_num_groups(0)) return false;
  fence_device();
  atomic_xchg(arrivals, 0);
  return true;
}

#define ELEMENT(vector) ((vector) != 0 ? (vector)[row] : 0)
// A sum takes what the pass has just computed from its register, and not back from memory.
#define UNLESS_TARGET(vector) ((vector) != target0 && (vector) != target1 ? ELEMENT(vector) : 0)
#define LATEST(vector, old) ((vector) == target0 ? value0 : (vector) == target1 ? value1 : (old))

kernel void run_pass(global Alarms* alarms, uint rows, global bits* scalars, Factors formula,
                     global real* target0, global const real* u0, global const real* v0,
                     global const real* w0, global real* target1, global const real* u1,
                     global const real* v1, global const real* w1, global const real* left0,
                     global const real* right0, global const real* left1, global const real* right1,
                     global bits* partials, global uint* arrivals, uint sum_count, uint sum0,
                     uint sum1) {
  local real shares[2 * GROUP_ITEMS];
  local bool is_last;
  local real stopped;
  // A division takes long, so an item of its own does each.
  local real ratios[12];
  uint ratio = 0;
#pragma unroll
  for (uint rank = 0; rank < 12; ++rank) {
    if (rank == get_local_id(0)) ratio = formula.ratios[rank];
  }
  if (get_local_id(0) < 12) ratios[get_local_id(0)] = value_of(scalars, ratio);
  if (get_local_id(0) == WARP_LANES) stopped = scalar(scalars, STOPPED);
  barrier(CLK_LOCAL_MEM_FENCE);

  real factors[6];
  bool is_sound = true;
#pragma unroll
  for (uint term = 0; term < 6; ++term) {
    const real size = ratios[2 * term] * ratios[2 * term + 1];
    factors[term] = formula.negated >> term & 1 ? -size : size;
    is_sound &= isfinite(size);
  }
  if (!is_sound && get_global_id(0) == 0) set_scalar(scalars, STOPPED, 1);
  const bool runs = is_sound && stopped == 0;
  const uint end = runs ? rows : 0;

  real sums[2] = {0, 0};
  for (uint row = get_global_id(0); row < end; row += get_global_size(0)) {
    const real terms[6] = {ELEMENT(u0), ELEMENT(v0), ELEMENT(w0),
                           ELEMENT(u1), ELEMENT(v1), ELEMENT(w1)};
    const real old[4] = {UNLESS_TARGET(left0), UNLESS_TARGET(right0), UNLESS_TARGET(left1),
                         UNLESS_TARGET(right1)};
    const real value0 = factors[0] * terms[0] + factors[1] * terms[1] + factors[2] * terms[2];
    const real value1 = factors[3] * terms[3] + factors[4] * terms[4] + factors[5] * terms[5];
    if (target0 != 0) target0[row] = value0;
    if (target1 != 0) target1[row] = value1;
    sums[0] += LATEST(left0, old[0]) * LATEST(right0, old[1]);
    sums[1] += LATEST(left1, old[2]) * LATEST(right1, old[3]);
  }

  add_up(sums, shares);
  if (get_local_id(0) == 0) {
    is_last = sum_count > 0 && arrives_last(partials, arrivals, sums);
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  real totals[2] = {0, 0};
  const uint groups = is_last ? get_num_groups(0) : 0;
  for (uint group = get_local_id(0); group < groups; group += GROUP_ITEMS) {
    bits pair[2];
    peek(partials + 2 * group, pair, 2);
    totals[0] += as_real(pair[0]);
    totals[1] += as_real(pair[1]);
  }
  add_up(totals, shares);
  if (get_local_id(0) == 0 && is_last && runs) {
    finish_sum(scalars, sum0, totals[0]);
    if (sum_count > 1) finish_sum(scalars, sum1, totals[1]);
  }
}
