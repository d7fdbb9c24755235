// A triangle's rows, compiled into the order in which one thread solves them.
//
// A program is a stream of words beside a stream of values, both read once from front to back. An
// instruction is one word, `count << opcode_bits | opcode`, and its operands follow it.
#pragma once

#include <cstdint>

#include "kernels/cpu/team.h"
#include "matrix/input.h"
#include "matrix/pattern.h"

namespace sktune::triangular {

using Word = std::uint32_t;

/// Rows with up to this many dependencies run in straight-line code for their length.
inline constexpr Word max_short_length = 16;
inline constexpr Word opcode_bits = 6;
inline constexpr Word max_count = (Word{1} << (32 - opcode_bits)) - 1;

namespace opcode {

/// Plus the length L. `count` times: words {row, L columns}, values {L entries, 1/diagonal}.
inline constexpr Word short_rows = 0;
/// Plus the length L, for rows of one shape, as in a stencil. Words {L of column - row}, and then
/// `count` times: words {row}, values {L entries, 1/diagonal}.
inline constexpr Word shifted_rows = short_rows + max_short_length + 1;
/// `count` times: words {row, R, S, R runs, S columns}, values {the runs' entries, S entries,
/// 1/diagonal}. A run is up to a SIMD vector of adjacent columns, `column << 4 | (length - 1)`, and
/// S is a multiple of `scatter_step`. A row may come in several parts: all but the first have
/// `continued_mark`, and all but the last have 1 in place of 1/diagonal.
inline constexpr Word long_rows = shifted_rows + max_short_length + 1;
/// `count` words, each a milestone that some other thread must have passed.
inline constexpr Word wait = long_rows + 1;
/// This thread has passed its milestone number `count`.
inline constexpr Word signal = wait + 1;
/// Notes the time, for the group of levels numbered `count`.
inline constexpr Word stamp = signal + 1;
inline constexpr Word stop = stamp + 1;

}  // namespace opcode

inline constexpr Word continued_mark = Word{1} << 31;
inline constexpr Word scatter_step = 4;
/// A milestone is `thread << milestone_bits | number`, with numbers from 1.
inline constexpr Word milestone_bits = 24;
inline constexpr Word max_milestone = (Word{1} << milestone_bits) - 1;

/// How far a thread is: `column << milestone_bits | number`.
struct alignas(false_sharing_bytes) ThreadProgress {
  std::uint64_t value;
};

/// Where a program has stopped short of a wait, in words and values from where it was started.
struct Pause {
  bool is_paused = false;
  std::size_t words = 0;
  std::size_t values = 0;
};

/// One thread's view of one right-hand side.
struct Frame {
  const void* b = nullptr;
  void* x = nullptr;
  std::uint64_t column = 0;
  int thread = 0;
  std::size_t first_value = 0;
  bool prefetches = false;
  ThreadProgress* progress = nullptr;  ///< Every thread's.
  std::uint64_t* seen = nullptr;       ///< This thread's latest look at each of them.
  std::uint64_t* stamps = nullptr;
  Pause* pause = nullptr;  ///< If there is one, the program returns instead of waiting.
};

/// Runs a program with the best SIMD instructions of this processor.
void execute(const Word* words, const ValueArray& values, const Frame& frame);

/// The runs that `execute` takes. Without masked loads they are whole vectors.
struct RunLengths {
  Index least = 0;
  Index greatest = 0;
};
RunLengths run_lengths(Precision precision);

}  // namespace sktune::triangular
