#include "kernels/triangular/cpu/encoder.h"

#include <algorithm>
#include <utility>

namespace sktune::triangular {
namespace {

/// A change of instruction is often a mispredicted branch, which costs about this many entries.
constexpr Index entries_per_branch = 12;
constexpr std::size_t least_shifted_rows = 12;

}  // namespace

Encoder::Encoder(const Context& context, std::size_t expected_work)
    : sweep_(context.sweep.get()), run_lengths_(run_lengths(context.precision)) {
  program_.words.reserve(expected_work);
  program_.sources.reserve(expected_work);
}

void Encoder::add(std::span<const Task> tasks) {
  while (!tasks.empty()) {
    const std::size_t alike = rows_of_one_shape(tasks);
    if (alike >= least_shifted_rows) {
      add_shifted(tasks.first(alike));
    } else if (alike == 0) {
      add_long(tasks.front());
    } else {
      for (const Task& task : tasks.first(alike)) add_short(task);
    }
    tasks = tasks.subspan(std::max<std::size_t>(alike, 1));
  }
}

void Encoder::add(Word opcode, Word count, std::span<const Word> operands) {
  last_instruction_ = program_.words.size();
  last_opcode_ = opcode;
  program_.words.push_back(count << opcode_bits | opcode);
  program_.words.insert(program_.words.end(), operands.begin(), operands.end());
}

void Encoder::extend(Word opcode) {
  if (opcode != last_opcode_ || program_.words[last_instruction_] >> opcode_bits == max_count) {
    add(opcode, 0);
  }
  program_.words[last_instruction_] += 1 << opcode_bits;
}

std::size_t Encoder::rows_of_one_shape(std::span<const Task> tasks) const {
  const Task& model = tasks.front();
  const auto differs = [&](const Task& task) {
    if (!task.is_short() || task.entries.size() != model.entries.size()) return true;
    for (Index rank = 0; rank < model.entries.size(); ++rank) {
      if (sweep_->column(task.entries.first + rank) - task.row !=
          sweep_->column(model.entries.first + rank) - model.row) {
        return true;
      }
    }
    return false;
  };
  tasks = tasks.first(std::min<std::size_t>(tasks.size(), max_count));
  return std::ranges::find_if(tasks, differs) - tasks.begin();
}

void Encoder::add_shifted(std::span<const Task> tasks) {
  const Task& model = tasks.front();
  const Index length = model.entries.size();
  add(opcode::shifted_rows + length, tasks.size());
  for (Index rank = 0; rank < length; ++rank) {
    program_.words.push_back(sweep_->column(sweep_->entry_at(model.entries, rank)) - model.row);
  }
  for (const Task& task : tasks) {
    program_.words.push_back(task.row);
    for (Index rank = 0; rank < length; ++rank) {
      program_.sources.push_back(sweep_->entry_at(task.entries, rank));
    }
    program_.sources.push_back(reciprocal_source(*sweep_, task.row));
  }
}

void Encoder::add_scattered(Index entry, Source source) {
  program_.words.push_back(sweep_->column(entry));
  program_.sources.push_back(source);
}

// Padding repeats one of the row's own dependencies with a zero, so it reads no x that is unset.
void Encoder::add_short(const Task& task) {
  const Index length = task.entries.size();
  Index spare = static_cast<Index>(last_opcode_ - opcode::short_rows) - length;
  if (last_opcode_ >= opcode::shifted_rows || length == 0 || spare < 0 ||
      padding_ + spare > entries_per_branch) {
    spare = 0;
  }
  padding_ = spare == 0 ? 0 : padding_ + spare;
  extend(opcode::short_rows + length + spare);
  program_.words.push_back(task.row);
  for (; spare > 0; --spare) add_scattered(sweep_->entry_at(task.entries, 0), zero_source);
  for (Index rank = 0; rank < length; ++rank) {
    const Index entry = sweep_->entry_at(task.entries, rank);
    add_scattered(entry, entry);
  }
  program_.sources.push_back(reciprocal_source(*sweep_, task.row));
}

void Encoder::add_long(const Task& task) {
  extend(opcode::long_rows);
  Buffer<Word>& words = program_.words;
  const std::size_t head = words.size();
  words.insert(words.end(), {task.row | (task.starts_row ? 0 : continued_mark), 0, 0});

  // A vector load of values that were only just stored stalls, so the freshest stay out of runs.
  const Index fresh = task.ends_row ? std::min<Index>(scatter_step, task.entries.size()) : 0;
  const Index first = task.entries.first + (sweep_->backward() ? fresh : 0);
  const Index end = task.entries.end - (sweep_->backward() ? 0 : fresh);
  scattered_.clear();
  for (Index entry = first; entry < end;) {
    const Index column = sweep_->column(entry);
    Index length = 1;
    while (length < run_lengths_.greatest && entry + length < end &&
           sweep_->column(entry + length) == column + length) {
      ++length;
    }
    if (length < run_lengths_.least) {
      scattered_.push_back(entry++);
      continue;
    }
    words.push_back(static_cast<Word>(column) << 4 | (length - 1));
    ++words[head + 1];
    for (; length > 0; --length) program_.sources.push_back(entry++);
  }
  for (Index rank = task.entries.size() - fresh; rank < task.entries.size(); ++rank) {
    scattered_.push_back(sweep_->entry_at(task.entries, rank));
  }

  const Word spare = -scattered_.size() % scatter_step;
  words[head + 2] = scattered_.size() + spare;
  for (Word pad = 0; pad < spare; ++pad) add_scattered(scattered_.front(), zero_source);
  for (const Index entry : scattered_) add_scattered(entry, entry);
  program_.sources.push_back(task.ends_row ? reciprocal_source(*sweep_, task.row) : one_source);
}

}  // namespace sktune::triangular
