#include "matrix/io/matrix_market.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <functional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "matrix/io/extend.h"
#include "matrix/io/number.h"
#include "matrix/io/ordered_pipeline.h"

namespace sktune::io {
namespace {

/// More threads would only wait for the one that is reading.
constexpr unsigned max_threads = 16;

struct Entry {
  std::array<Index, 2> indices{1, 1};  ///< From 1, as in the file.
  double value = 1;
};

/// Some whole lines, and what they hold up to the first problem.
struct Block {
  Buffer<char> text;
  std::vector<Entry> entries;
  std::int64_t line_count = 0;  ///< Up to and including the problem's line.
  std::string problem;
};

class BlockParser {
 public:
  explicit BlockParser(const MatrixMarketHeader& header)
      : header_(header), sizes_{header.rows, header.columns} {}

  /// An entry after the first `room` is a problem.
  void parse(Block& block, std::int64_t room) const {
    block.entries.clear();
    block.line_count = 0;
    block.problem.clear();
    std::string_view text(block.text.data(), block.text.size());
    while (!text.empty() && block.problem.empty()) {
      ++block.line_count;
      Entry entry;
      if (!take_plain_line(text, entry)) {
        const std::string_view line = trim(take_line(text));
        if (line.empty() || line.starts_with('%')) continue;
        block.problem = parse_any_line(line, entry);
      }
      if (std::ssize(block.entries) == room && block.problem.empty()) {
        block.problem =
            fmt::format("there are more entries than the {} that the size line declares",
                        header_.stored_entries);
      }
      block.entries.push_back(entry);
    }
  }

 private:
  /// The fast path: one pass over a correct line. It leaves anything else in `text`.
  bool take_plain_line(std::string_view& text, Entry& entry) const {
    const char* next = text.data();
    const char* const end = next + text.size();
    const auto skip_blanks = [&] {
      while (next != end && is_blank(*next)) ++next;
    };
    const auto take = [&](auto& number) {
      skip_blanks();
      const auto [after, status] = std::from_chars(next, end, number);
      next = after;
      return status == std::errc{} && next != end && (is_blank(*next) || is_line_end(*next));
    };
    for (int axis = 0; axis < header_.index_count; ++axis) {
      std::uint32_t index = 0;
      if (!take(index) || index == 0 || index > sizes_[axis]) return false;
      entry.indices[axis] = static_cast<Index>(index);
    }
    if (header_.has_values && !take(entry.value)) return false;
    skip_blanks();
    if (next != end && *next == '\r') ++next;
    if (next == end || *next != '\n') return false;
    text = {next + 1, end};
    return true;
  }

  /// Returns what is wrong with the line, if anything.
  std::string parse_any_line(std::string_view line, Entry& entry) const {
    const std::vector<std::string_view> words = split_words(line);
    const int expected = header_.index_count + (header_.has_values ? 1 : 0);
    if (std::ssize(words) != expected) {
      constexpr std::array index_names{"", "row ", "row column "};
      const std::string form =
          std::string(index_names[header_.index_count]) + (header_.has_values ? "value" : "");
      return fmt::format("expected \"{}\", as the banner says, but found {}", trim(form),
                         quote(line));
    }
    for (int axis = 0; axis < header_.index_count; ++axis) {
      const char* name = axis == 0 ? "row" : "column";
      const auto index = parse_integer(words[axis]);
      if (!index) return fmt::format("the {} {} is not an integer", name, quote(words[axis]));
      if (*index == 0) return fmt::format("the {} is 0, but Matrix Market counts from 1", name);
      if (*index < 0 || *index > sizes_[axis]) {
        return fmt::format("{} {} is outside the declared size {} x {}", name, *index, header_.rows,
                           header_.columns);
      }
      entry.indices[axis] = static_cast<Index>(*index);
    }
    if (header_.has_values) {
      const auto value = parse_real(words.back());
      if (!value) return fmt::format("the value {} is not a real number", quote(words.back()));
      entry.value = *value;
    }
    return {};
  }

  MatrixMarketHeader header_;
  std::array<std::int64_t, 2> sizes_;
};

/// Joins the blocks' entries, in the file's order.
class Gatherer {
 public:
  explicit Gatherer(const MatrixMarketHeader& header)
      : header_(header),
        capacity_(header.stored_entries * (header.symmetry == Symmetry::general ? 1 : 2)),
        array_row_(first_array_row()) {}

  /// How many more entries the size line promises.
  [[nodiscard]] std::int64_t room() const { return header_.stored_entries - count_; }

  void add(std::vector<Entry>& found) {
    count_ += std::ssize(found);
    if (header_.index_count == 0) place_array_values(found);
    const auto rows = extend(entries_.rows, found.size(), capacity_);
    const auto columns = extend(entries_.columns, found.size(), capacity_);
    const auto values = extend(entries_.values, found.size(), capacity_);
    for (std::size_t place = 0; place < found.size(); ++place) {
      rows[place] = found[place].indices[0] - 1;
      columns[place] = found[place].indices[1] - 1;
      values[place] = found[place].value;
    }
  }

  Entries take() { return std::move(entries_); }

 private:
  [[nodiscard]] Index first_array_row() const {
    if (header_.symmetry == Symmetry::general) return 1;
    return header_.symmetry == Symmetry::skew ? array_column_ + 1 : array_column_;
  }

  /// An array runs down its columns, and down only their lower parts if it has a symmetry.
  void place_array_values(std::vector<Entry>& found) {
    for (Entry& entry : found) {
      entry.indices = {array_row_, array_column_};
      if (++array_row_ > header_.rows) {
        ++array_column_;
        array_row_ = first_array_row();
      }
    }
    std::erase_if(found, [](const Entry& entry) { return entry.value == 0; });
  }

  MatrixMarketHeader header_;
  std::size_t capacity_;
  std::int64_t count_ = 0;
  Index array_column_ = 1;
  Index array_row_;
  Entries entries_;
};

/// A file that says `symmetric` and yet holds both (i, j) and (j, i) may mean either or their sum.
void refuse_mirrored_pairs(const Entries& entries, const InputFile& file) {
  const auto& [rows, columns, values] = entries;
  if (std::ranges::equal(rows, columns, std::greater_equal{})) return;
  std::vector<std::pair<Index, Index>> upper;
  for (std::size_t place = 0; place < rows.size(); ++place) {
    if (rows[place] < columns[place]) upper.emplace_back(rows[place], columns[place]);
  }
  if (!std::ranges::equal(rows, columns, std::less_equal{})) std::ranges::sort(upper);
  for (std::size_t place = 0; place < rows.size(); ++place) {
    if (rows[place] > columns[place] &&
        std::ranges::binary_search(upper, std::pair(columns[place], rows[place]))) {
      file.refuse(
          fmt::format("the banner promises one triangle, but both ({0}, {1}) and ({1}, {0}) "
                      "are stored; if the file holds the whole matrix, say \"general\"",
                      rows[place] + 1, columns[place] + 1));
    }
  }
}

void fill_other_triangle(Entries& entries, double sign) {
  const std::size_t stored_count = entries.rows.size();
  for (std::size_t place = 0; place < stored_count; ++place) {
    if (entries.rows[place] != entries.columns[place]) {
      entries.add(entries.columns[place], entries.rows[place], sign * entries.values[place]);
    }
  }
}

}  // namespace

Entries read_matrix_market_entries(const MatrixMarketHeader& header, TextReader& text) {
  const BlockParser parser(header);
  Gatherer gatherer(header);
  std::int64_t line_number = text.line_number();
  run_ordered_pipeline<Block>(
      text.is_all_in_memory() ? 1 : std::min(std::thread::hardware_concurrency(), max_threads),
      [&](Block& block) { return text.next_block(block.text); },
      [&](Block& block) { parser.parse(block, header.stored_entries); },
      [&](Block& block) {
        // Only now is it known which line is the first too many.
        if (std::ssize(block.entries) > gatherer.room()) parser.parse(block, gatherer.room());
        line_number += block.line_count;
        if (!block.problem.empty()) text.file().refuse(block.problem, line_number);
        gatherer.add(block.entries);
      });
  if (gatherer.room() > 0) {
    text.file().refuse(
        fmt::format("the file ends after {} of the {} entries that its size line declares",
                    header.stored_entries - gatherer.room(), header.stored_entries),
        line_number);
  }

  Entries entries = gatherer.take();
  if (header.symmetry != Symmetry::general) {
    refuse_mirrored_pairs(entries, text.file());
    fill_other_triangle(entries, header.symmetry == Symmetry::skew ? -1 : 1);
  }
  return entries;
}

}  // namespace sktune::io
