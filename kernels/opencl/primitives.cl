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
#define INLINE static inline __attribute__((always_inline))

// The alarms may be in the host's memory, so kernels only write them.
#define ALARM_NOT_FINITE 0
#define ALARM_TIMED_OUT 1
typedef volatile uint Alarms;

#ifdef HAS_WARPS

// A poll takes at least 0.1 us, so a wait lasts about a second at most.
#define MAX_POLLS (1u << 22)

#if REAL_BITS == 64
#define PTX_BITS "b64"
#define PTX_REGISTER "l"
#define PTX_REAL_REGISTER "d"
#else
#define PTX_BITS "b32"
#define PTX_REGISTER "r"
#define PTX_REAL_REGISTER "f"
#endif

// Reads `count` adjacent words, aligned to 1 or 2 of them, that another work-group may be writing.
INLINE void peek(global bits* words, bits* seen, uint count) {
  if (count == 1) {
    __asm__ volatile("ld.relaxed.gpu.global." PTX_BITS " %0, [%1];"
                     : "=" PTX_REGISTER(seen[0])
                     : "l"(words));
  }
#pragma unroll
  for (uint k = 0; k + 1 < count; k += 2) {
    __asm__ volatile("ld.relaxed.gpu.global.v2." PTX_BITS " {%0, %1}, [%2];"
                     : "=" PTX_REGISTER(seen[k]), "=" PTX_REGISTER(seen[k + 1])
                     : "l"(words + k));
  }
}

INLINE void publish(global bits* words, const bits* values, uint count) {
  if (count == 1) {
    __asm__ volatile("st.relaxed.gpu.global." PTX_BITS " [%0], %1;" ::"l"(words),
                     PTX_REGISTER(values[0]));
  }
#pragma unroll
  for (uint k = 0; k + 1 < count; k += 2) {
    __asm__ volatile("st.relaxed.gpu.global.v2." PTX_BITS " [%0], {%1, %2};" ::"l"(words + k),
                     PTX_REGISTER(values[k]), PTX_REGISTER(values[k + 1]));
  }
}

// Whoever sees what this item does after the fence sees what it did before, in any work-group.
INLINE void fence_device(void) {
  __asm__ volatile("fence.acq_rel.gpu;" ::: "memory");
}

// As `peek`, but through the nearest cache, so it may go on seeing an older value.
INLINE void glance_at_pair(global bits* words, bits* seen) {
  __asm__ volatile("ld.relaxed.cta.global.v2." PTX_BITS " {%0, %1}, [%2];"
                   : "=" PTX_REGISTER(seen[0]), "=" PTX_REGISTER(seen[1])
                   : "l"(words));
}

// Loads for data that is read once, and so should be the first to leave the cache.
INLINE uint stream_word(global const uint* place) {
  uint word;
  __asm__ volatile("ld.global.cs.b32 %0, [%1];" : "=r"(word) : "l"(place));
  return word;
}

INLINE real stream_real(global const real* place) {
  bits value;
  __asm__ volatile("ld.global.cs." PTX_BITS " %0, [%1];" : "=" PTX_REGISTER(value) : "l"(place));
  return as_real(value);
}

// In assembly, since the compiler would make a slower 64-bit comparison of it.
INLINE uint top_word(bits value) {
#if REAL_BITS == 64
  uint top;
  __asm__("{.reg .b32 bottom; mov.b64 {bottom, %0}, %1;}" : "=r"(top) : "l"(value));
  return top;
#else
  return value;
#endif
}

// Has a value computed by this point. Compilers like to put work off until its first use, which
// would move it from before a wait, where it is free, to after it, where everyone waits for it.
#define SETTLE_WORD(word) __asm__ volatile("" : "+r"(word))
#define SETTLE_REAL(value) __asm__ volatile("" : "+" PTX_REAL_REGISTER(value))
#define SETTLE_POINTER(pointer) __asm__ volatile("" : "+l"(pointer))

// Tells the compiler that all lanes of the warp hold this word, so that they branch together.
INLINE uint same_in_all_lanes(uint word) {
  __asm__ volatile("shfl.sync.idx.b32 %0, %0, 0, 31, -1;" : "+r"(word));
  return word;
}

#define is_first_lane() (get_local_id(0) % WARP_LANES == 0)
#define WAITING_FUNCTION INLINE

// Keeps a warp's lanes together in a loop. Portable lanes go their own ways.
INLINE bool holds_for_any_lane(bool condition) {
  uint any = condition;
  __asm__ volatile(
      "{.reg .pred p; setp.ne.u32 p, %0, 0; vote.sync.any.pred p, p, -1;"
      "selp.u32 %0, 1, 0, p;}"
      : "+r"(any));
  return any != 0;
}

INLINE uint greatest_of_lanes(uint word) {
#pragma unroll
  for (uint distance = WARP_LANES / 2; distance > 0; distance /= 2) {
    uint other;
    __asm__ volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;"
                     : "=r"(other)
                     : "r"(word), "r"(distance));
    word = max(word, other);
  }
  return word;
}

INLINE uint word_from_lane_above(uint word, uint distance) {
  __asm__ volatile("shfl.sync.down.b32 %0, %0, %1, 31, -1;" : "+r"(word) : "r"(distance));
  return word;
}

// The `value` of the lane `distance` above this one; anything at all past the last lane.
INLINE real from_lane_above(real value, uint distance, local real* exchange) {
#if REAL_BITS == 64
  const uint2 halves = as_uint2(value);
  return as_real(
      (uint2)(word_from_lane_above(halves.x, distance), word_from_lane_above(halves.y, distance)));
#else
  return as_real(word_from_lane_above(as_bits(value), distance));
#endif
}

// Warps hand on local memory in steps 1 to 15, each a hardware barrier between those that finish
// the step before and those that await this one: `lanes` in all, or 0 for no barrier. A waiting
// warp sleeps, so it takes nothing from the working ones.
INLINE void await_step(uint step, uint lanes) {
  __asm__ volatile("{.reg .pred p; setp.ne.u32 p, %1, 0; @p bar.sync %0, %1;}" ::"r"(step),
                   "r"(lanes)
                   : "memory");
}

INLINE void finish_step(uint step, uint lanes) {
  __asm__ volatile("{.reg .pred p; setp.ne.u32 p, %1, 0; @p bar.arrive %0, %1;}" ::"r"(step + 1),
                   "r"(lanes)
                   : "memory");
}

INLINE void raise_alarm(global Alarms* alarms, uint alarm) {
  alarms[alarm] = 1;
}

// Reads a clock that all work-groups share.
INLINE void stamp(global uint* time) {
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

INLINE void peek(global bits* words, bits* seen, uint count) {
  for (uint k = 0; k < count; ++k) seen[k] = add_atomically(words + k, 0);
}

INLINE void publish(global bits* words, const bits* values, uint count) {
  for (uint k = 0; k < count; ++k) exchange_atomically(words + k, values[k]);
}

#define fence_device() mem_fence(CLK_GLOBAL_MEM_FENCE)
#define glance_at_pair(words, seen) peek(words, seen, 2)
#define stream_word(place) (*(place))
#define stream_real(place) (*(place))
#define top_word(value) ((uint)((value) >> (REAL_BITS - 32)))
#define SETTLE_WORD(word)
#define SETTLE_REAL(value)
#define SETTLE_POINTER(pointer)
#define same_in_all_lanes(word) (word)
#define is_first_lane() true
// PoCL 3's compiler can crash on a loop of polls that is inlined between barriers.
#define WAITING_FUNCTION static __attribute__((noinline))
#define holds_for_any_lane(condition) (condition)
#define greatest_of_lanes(word) (word)

INLINE real from_lane_above(real value, uint distance, local real* exchange) {
  exchange[get_local_id(0)] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  value = exchange[(get_local_id(0) + distance) % WARP_LANES];
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
}

// The one warp takes the steps in order.
INLINE void await_step(uint step, uint lanes) {}

INLINE void finish_step(uint step, uint lanes) {
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void raise_alarm(global Alarms* alarms, uint alarm) {
  atomic_xchg(alarms + alarm, 1);
}

// A time is odd. It stays 0 on a device with no clock.
INLINE void stamp(global uint* time) {
#ifdef __x86_64__
  atomic_xchg(time, (uint)(__builtin_readcyclecounter() >> 3) | 1);
#endif
}

#endif

// A polled value of all ones has yet to be published.
#define NOT_YET ((bits) - 1)

INLINE bool is_missing(const bits* seen, uint count) {
  bool missing = false;
#pragma unroll
  for (uint k = 0; k < count; ++k) missing |= top_word(seen[k]) == (uint)NOT_YET;
  return missing;
}

// The NaN that a caller gives may look like NOT_YET, whereas those that arithmetic makes do not.
INLINE real without_nan(real value) {
  return isnan(value) ? INFINITY : value;
}

// Bounds a wait. The first wait of a launch to time out writes `launch` to the shared word, and
// then all the others soon give up as well.
typedef struct {
  global Alarms* alarms;
  global uint* shared;
  uint launch;
  uint polls;
} Patience;

// Counts a fruitless poll. A warp's lanes call it together.
INLINE bool may_poll_again(Patience* patience) {
  if (++patience->polls % 16384 != 0) return true;
  if (patience->polls >= MAX_POLLS) {
    raise_alarm(patience->alarms, ALARM_TIMED_OUT);
    atomic_xchg(patience->shared, patience->launch);
  }
  return !holds_for_any_lane(is_first_lane() &&
                             atomic_add(patience->shared, 0) == patience->launch);
}
