// The files of methods/ as C++, for a `real` that is a `scalar` or a SIMD vector of them. It has no
// guard and no includes, since it goes inside the namespace of each instruction set.

template <class Value>
using Condition = decltype(Value() < Value());

/// Integers as wide as a value, or as each of its lanes.
template <class Value>
using Bits =
    std::conditional_t<std::is_arithmetic_v<Value>,
                       std::conditional_t<std::is_same_v<Value, float>, std::int32_t, std::int64_t>,
                       Condition<Value>>;

template <class Value>
[[gnu::always_inline]] inline Value magnitude(Value value) {
  if constexpr (std::is_arithmetic_v<Value>) {
    return std::abs(value);
  } else {
    return (Value)((Bits<Value>)value & ~(Bits<Value>)-Value());
  }
}

template <class Value>
[[gnu::always_inline]] inline Value larger(Value one, Value other) {
  return one > other ? one : other;
}

template <class Value>
[[gnu::always_inline]] inline Value inverse_power_of_two(Value size) {
  const auto one = __builtin_bit_cast(Bits<Value>, Value() + 1);
  const auto exponent = __builtin_bit_cast(Bits<Value>, Value() + INFINITY);
  return __builtin_bit_cast(Value, one + one - (__builtin_bit_cast(Bits<Value>, size) & exponent));
}

#define INLINE [[gnu::always_inline]] static inline
#define UNROLLED _Pragma("GCC unroll 8")
#define CHUNK_ROWS chunk_rows
#define SAFE_RANGE (sizeof(scalar) == sizeof(float) ? 0x1p100 : 0x1p900)
#define splat(value) (static_cast<scalar>(value) - real())

inline constexpr int chunk_rows = 8;

template <class scalar, class real = scalar>
struct Dominant {
  using Scalar = scalar;
#include "kernels/tridiagonal/methods/rows.cl"
// The method comes second.
#include "kernels/tridiagonal/methods/dominant.cl"
};

template <class scalar, class real = scalar>
struct Pivoting {
  using Scalar = scalar;
  using condition = Condition<real>;
#include "kernels/tridiagonal/methods/rows.cl"
// The method comes second.
#include "kernels/tridiagonal/methods/pivoting.cl"
};

#undef INLINE
#undef UNROLLED
#undef CHUNK_ROWS
#undef SAFE_RANGE
#undef splat
