// What kernels need beyond OpenCL C 1.2, each in a fast form for NVIDIA (HAS_WARPS) and a portable
// one. This file is compiled in front of every kernel.
//
// A warp is 32 lanes that exchange values. With HAS_WARPS a work-group holds several, each making
// progress on its own. Otherwise a work-group is one warp, and barriers do the exchanging; so all
// lanes must reach `from_lane_above`, `await_step` and `finish_step` together.

#if REAL_BITS == 64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
typedef ulong bits;
#define as_real as_double
#define as_bits as_ulong
#else
typedef float real;
typedef uint bits;
#define as_real as_float
#define as_bits as_uint
#endif

#define WARP_LANES 32

#define ALARM_NOT_FINITE 0
#define ALARM_TIMED_OUT 1
typedef volatile uint Alarms;

#ifdef HAS_WARPS

// A poll takes at least 0.1 us, so a wait lasts about a second at most.
#define MAX_POLLS (1u << 22)

#if REAL_BITS == 64
#define PTX_BITS "b64"
#define PTX_REGISTER "l"
#else
#define PTX_BITS "b32"
#define PTX_REGISTER "r"
#endif

// A word that another work-group may be writing.
bits peek(global bits* word) {
  bits value;
  __asm__ volatile("ld.relaxed.gpu.global." PTX_BITS " %0, [%1];"
                   : "=" PTX_REGISTER(value)
                   : "l"(word));
  return value;
}

void publish(global bits* word, bits value) {
  __asm__ volatile("st.relaxed.gpu.global." PTX_BITS " [%0], %1;" ::"l"(word), PTX_REGISTER(value));
}

uint word_from_lane_above(uint word, uint distance) {
  __asm__ volatile("shfl.sync.down.b32 %0, %0, %1, 31, -1;" : "+r"(word) : "r"(distance));
  return word;
}

// The `value` of the lane `distance` above this one; anything at all past the last lane.
real from_lane_above(real value, uint distance, local real* exchange) {
#if REAL_BITS == 64
  const uint2 halves = as_uint2(value);
  return as_real(
      (uint2)(word_from_lane_above(halves.x, distance), word_from_lane_above(halves.y, distance)));
#else
  return as_real(word_from_lane_above(as_bits(value), distance));
#endif
}

// Warps hand on local memory in steps 1 to 15, each a hardware barrier between those that finish
// the step before and those that await this one: `warps` in all, or 0 for no barrier. A waiting
// warp sleeps, so it takes nothing from the working ones.
void await_step(uint step, uint warps) {
  if (warps != 0)
    __asm__ volatile("barrier.sync %0, %1;" ::"r"(step), "r"(warps * WARP_LANES) : "memory");
}

void finish_step(uint step, uint warps) {
  if (warps != 0) {
    __asm__ volatile("barrier.arrive %0, %1;" ::"r"(step + 1), "r"(warps * WARP_LANES) : "memory");
  }
}

void raise_alarm(global Alarms* alarms, uint alarm) {
  alarms[alarm] = 1;
}

bool is_raised(global Alarms* alarms, uint alarm) {
  return alarms[alarm] != 0;
}

// Reads a clock that all work-groups share.
void stamp(global uint* time) {
  uint now;
  __asm__ volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(now));
  *time = now | 1;
}

#else

// The operating system may put the awaited thread of a CPU device aside for a long while.
#define MAX_POLLS (1u << 28)

#if REAL_BITS == 64
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define add_atomically atom_add
#define exchange_atomically atom_xchg
#else
#define add_atomically atomic_add
#define exchange_atomically atomic_xchg
#endif

bits peek(global bits* word) {
  return add_atomically(word, 0);
}

void publish(global bits* word, bits value) {
  exchange_atomically(word, value);
}

real from_lane_above(real value, uint distance, local real* exchange) {
  exchange[get_local_id(0)] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  value = exchange[(get_local_id(0) + distance) % WARP_LANES];
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
}

// The one warp takes the steps in order.
void await_step(uint step, uint warps) {}

void finish_step(uint step, uint warps) {
  barrier(CLK_LOCAL_MEM_FENCE);
}

void raise_alarm(global Alarms* alarms, uint alarm) {
  atomic_xchg(alarms + alarm, 1);
}

bool is_raised(global Alarms* alarms, uint alarm) {
  return atomic_add(alarms + alarm, 0) != 0;
}

// A time is odd. It stays 0 on a device with no clock.
void stamp(global uint* time) {
#ifdef __x86_64__
  atomic_xchg(time, (uint)(__builtin_readcyclecounter() >> 3) | 1);
#endif
}

#endif

// Counts a fruitless poll. Once one wait has timed out all others soon give up as well.
bool may_poll_again(uint* polls, global Alarms* alarms) {
  if (++*polls % 4096 != 0) return true;
  if (*polls >= MAX_POLLS) raise_alarm(alarms, ALARM_TIMED_OUT);
  return !is_raised(alarms, ALARM_TIMED_OUT);
}
