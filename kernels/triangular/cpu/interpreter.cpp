// Runs the programs of program.h. Highway compiles this file once for each instruction set.
#include <x86intrin.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <utility>

#include "kernels/triangular/cpu/program.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/triangular/cpu/interpreter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sktune::triangular::HWY_NAMESPACE {
namespace {

namespace simd = hwy::HWY_NAMESPACE;

template <class Real, bool Prefetches>
struct Cursor {
  /// Asks for the `Count` items that lie some way ahead of these. A core's own prefetcher doesn't
  /// keep up once the program is too large for the core's cache.
  template <std::size_t Count, class Item>
  HWY_INLINE static void prefetch(const Item* items) {
    constexpr std::size_t ahead = 256;
    constexpr std::size_t line_items = 64 / sizeof(Item);
#pragma GCC unroll 4
    for (std::size_t item = 0; Prefetches && item < Count; item += line_items) {
      __builtin_prefetch(items + ahead + item);
    }
  }

  const Word* words;
  const Real* values;
  const Real* b;
  Real* x;
};

/// A row's last dependency is the likeliest to be fresh, so it is the last to enter the sum.
template <Word Length, class Real, class Unknown>
HWY_INLINE Real solve_short_row(Real sum, const Real* values, const Unknown& unknown) {
  constexpr Word aside = Length > 5 ? Length / 2 : 0;  // A second chain halves the latency.
  if constexpr (aside > 0) {
    Real other = values[0] * unknown(0);
#pragma GCC unroll 16
    for (Word rank = 1; rank < aside; ++rank) other += values[rank] * unknown(rank);
#pragma GCC unroll 16
    for (Word rank = aside; rank < Length - 2; ++rank) sum -= values[rank] * unknown(rank);
    sum -= other;
  }
#pragma GCC unroll 16
  for (Word rank = aside > 0 ? Length - 2 : 0; rank != Length; ++rank) {
    sum -= values[rank] * unknown(rank);
  }
  return sum * values[Length];
}

template <Word Length, class Real, bool Prefetches>
HWY_INLINE void short_rows(Cursor<Real, Prefetches>& at, Word count) {
  do {
    const std::size_t row = at.words[0];
    at.x[row] = solve_short_row<Length>(at.b[row], at.values,
                                        [&](Word rank) { return at.x[at.words[rank + 1]]; });
    at.template prefetch<Length + 1>(at.words);
    at.words += Length + 1;
    at.template prefetch<Length + 1>(at.values);
    at.values += Length + 1;
  } while (--count != 0);
}

template <Word Length, class Real, bool Prefetches>
HWY_INLINE void shifted_rows(Cursor<Real, Prefetches>& at, Word count) {
  std::array<std::ptrdiff_t, Length> shifts{};
  for (std::ptrdiff_t& shift : shifts) shift = static_cast<Index>(*at.words++);
  do {
    const std::size_t row = *at.words++;
    Real* here = at.x + row;
    *here = solve_short_row<Length>(at.b[row], at.values,
                                    [&](Word rank) { return here[shifts[rank]]; });
    at.template prefetch<Length + 1>(at.values);
    at.values += Length + 1;
  } while (--count != 0);
}

/// The sum over `count` runs. Lanes past a run's end must not touch x, which may end there.
template <class Real, bool Prefetches>
HWY_INLINE Real sum_runs(Cursor<Real, Prefetches>& at, Word count) {
  const simd::ScalableTag<Real> tag;
  auto sums = simd::Zero(tag);
  auto other_sums = simd::Zero(tag);
  for (; count != 0; --count) {
    const Word run = *at.words++;
#if HWY_MEM_OPS_MIGHT_FAULT
    const Word length = simd::Lanes(tag);
    const auto unknowns = simd::LoadU(tag, at.x + (run / 16));
#else
    const Word length = (run % 16) + 1;
    const auto unknowns = simd::MaskedLoad(simd::FirstN(tag, length), tag, at.x + (run / 16));
#endif
    const auto added = simd::MulAdd(simd::LoadU(tag, at.values), unknowns, other_sums);
    other_sums = sums;
    sums = added;
    at.template prefetch<1>(at.values);
    at.values += length;
  }
  return simd::GetLane(simd::SumOfLanes(tag, simd::Add(sums, other_sums)));
}

template <class Real, bool Prefetches>
HWY_INLINE void long_rows(Cursor<Real, Prefetches>& at, Word count) {
  static_assert(scatter_step == 4);
  do {
    const Word head = at.words[0];
    const Word runs = at.words[1];
    const Word scattered = at.words[2];
    at.words += 3;
    const std::size_t row = head & ~continued_mark;
    std::array<Real, scatter_step> sums{(head == row ? at.b : at.x)[row]};
    const Real from_runs = runs == 0 ? 0 : sum_runs(at, runs);
    for (const Word* end = at.words + scattered; at.words != end; at.words += scatter_step) {
#pragma GCC unroll 4
      for (Word lane = 0; lane < scatter_step; ++lane) {
        sums[lane] -= at.values[lane] * at.x[at.words[lane]];
      }
      at.template prefetch<1>(at.words);
      at.template prefetch<1>(at.values);
      at.values += scatter_step;
    }
    at.x[row] = (((sums[0] + sums[1]) - from_runs) + (sums[2] + sums[3])) * *at.values++;
  } while (--count != 0);
}

/// Returns false if the program is to pause instead.
HWY_NOINLINE bool wait_for(const Word* milestones, Word count, const Frame& frame) {
  for (Word place = 0; place < count; ++place) {
    const Word thread = milestones[place] >> milestone_bits;
    const std::uint64_t wanted =
        frame.column << milestone_bits | (milestones[place] & max_milestone);
    std::uint64_t& seen = frame.seen[thread];
    if (seen >= wanted) continue;
    const std::atomic_ref progress(frame.progress[thread].value);
    const auto is_passed = [&] {
      return (seen = progress.load(std::memory_order_acquire)) >= wanted;
    };
    if (frame.pause == nullptr) {
      spin_until(is_passed);
    } else if (!is_passed()) {
      return false;
    }
  }
  return true;
}

template <bool Prefetches, class Real>
void interpret(const Word* words, const Real* values, const Frame& frame) {
  Cursor<Real, Prefetches> at{words, values, static_cast<const Real*>(frame.b),
                              static_cast<Real*>(frame.x)};
  for (;;) {
    const Word instruction = *at.words++;
    const Word count = instruction >> opcode_bits;
    // One jump table for all lengths keeps the cursor in registers.
#define SKTUNE_CASES(length)            \
  case opcode::short_rows + (length):   \
    short_rows<length>(at, count);      \
    break;                              \
  case opcode::shifted_rows + (length): \
    shifted_rows<length>(at, count);    \
    break;
    static_assert(max_short_length == 16);
    switch (instruction % (1 << opcode_bits)) {
      // clang-format off
      SKTUNE_CASES(0) SKTUNE_CASES(1) SKTUNE_CASES(2) SKTUNE_CASES(3) SKTUNE_CASES(4)
      SKTUNE_CASES(5) SKTUNE_CASES(6) SKTUNE_CASES(7) SKTUNE_CASES(8) SKTUNE_CASES(9)
      SKTUNE_CASES(10) SKTUNE_CASES(11) SKTUNE_CASES(12) SKTUNE_CASES(13) SKTUNE_CASES(14)
      SKTUNE_CASES(15) SKTUNE_CASES(16)
        // clang-format on
        case opcode::long_rows:
      long_rows(at, count);
      break;
      case opcode::wait:
        if (!wait_for(at.words, count, frame)) {
          *frame.pause = {true, static_cast<std::size_t>(at.words - 1 - words),
                          static_cast<std::size_t>(at.values - values)};
          return;
        }
        at.words += count;
        break;
      case opcode::signal:
        std::atomic_ref(frame.progress[frame.thread].value)
            .store(frame.column << milestone_bits | count, std::memory_order_release);
        break;
      case opcode::stamp:
        frame.stamps[count] = __rdtsc();
        break;
      default:
        return;
    }
#undef SKTUNE_CASES
  }
}

}  // namespace

void execute_here(const Word* words, const ValueArray& values, const Frame& frame) {
  if (const auto* floats = std::get_if<Buffer<float>>(&values)) {
    const auto run = frame.prefetches ? interpret<true, float> : interpret<false, float>;
    run(words, floats->data() + frame.first_value, frame);
  } else {
    const auto run = frame.prefetches ? interpret<true, double> : interpret<false, double>;
    run(words, std::get<Buffer<double>>(values).data() + frame.first_value, frame);
  }
}

RunLengths run_lengths_here(Precision precision) {
  const auto lanes =
      static_cast<Index>(precision == Precision::f32 ? simd::Lanes(simd::ScalableTag<float>())
                                                     : simd::Lanes(simd::ScalableTag<double>()));
  return {HWY_MEM_OPS_MIGHT_FAULT ? std::max(lanes, 3) : 3, lanes};
}

}  // namespace sktune::triangular::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sktune::triangular {

HWY_EXPORT(execute_here);
HWY_EXPORT(run_lengths_here);

void execute(const Word* words, const ValueArray& values, const Frame& frame) {
  HWY_DYNAMIC_DISPATCH(execute_here)(words, values, frame);
}

RunLengths run_lengths(Precision precision) {
  return HWY_DYNAMIC_DISPATCH(run_lengths_here)(precision);
}

}  // namespace sktune::triangular
#endif
