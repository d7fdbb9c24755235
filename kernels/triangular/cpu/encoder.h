// Writes rows into a program, each in the shortest form that program.h has for it.
#pragma once

#include <span>
#include <vector>

#include "kernels/triangular/cpu/program.h"
#include "kernels/triangular/packing.h"

namespace sktune::triangular {

struct Program {
  Buffer<Word> words;
  Buffer<Source> sources;
};

/// A row, or a part of a long one.
struct Task {
  Index row = 0;
  EntryRange entries;
  bool starts_row = true;
  bool ends_row = true;

  [[nodiscard]] bool is_short() const {
    return starts_row && ends_row && entries.size() <= static_cast<Index>(max_short_length);
  }
};

class Encoder {
 public:
  /// `expected_work` is about the number of entries to come.
  Encoder(const Context& context, std::size_t expected_work);

  /// The tasks will run in this order.
  void add(std::span<const Task> tasks);
  void add(Word opcode, Word count, std::span<const Word> operands = {});
  [[nodiscard]] Program finish() { return std::move(program_); }

 private:
  [[nodiscard]] std::size_t rows_of_one_shape(std::span<const Task> tasks) const;
  void add_shifted(std::span<const Task> tasks);
  void add_short(const Task& task);
  void add_long(const Task& task);
  void add_scattered(Index entry, Source source);
  /// Counts one more row for the last instruction, or begins another if its opcode differs.
  void extend(Word opcode);

  const Sweep* sweep_;
  RunLengths run_lengths_;
  Program program_;
  std::size_t last_instruction_ = 0;
  Word last_opcode_ = opcode::stop;
  Index padding_ = 0;  ///< Entries wasted since a row last filled its instruction's length.
  std::vector<Index> scattered_;
};

}  // namespace sktune::triangular
