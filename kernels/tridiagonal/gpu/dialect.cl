// What the files in methods/ need of OpenCL C. It is compiled in front of them.

typedef real scalar;
typedef bool condition;
#define splat(value) ((real)(value))
#define magnitude fabs
#define UNROLLED _Pragma("unroll")

#if REAL_BITS == 64
#define SAFE_RANGE 0x1p900
#else
#define SAFE_RANGE 0x1p100f
#endif

INLINE real larger(real one, real other) {
  return one > other ? one : other;
}

INLINE real inverse_power_of_two(real size) {
  return as_real(2 * as_bits(splat(1)) - (as_bits(size) & as_bits(splat(INFINITY))));
}
