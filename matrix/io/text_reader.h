// A UTF-8 file as lines, or as large blocks of whole lines. A line ends in LF, CRLF or CR.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "matrix/buffer.h"
#include "matrix/io/input_file.h"

namespace sktune::io {

constexpr bool is_blank(char letter) {
  return letter == ' ' || letter == '\t';
}
constexpr bool is_line_end(char letter) {
  return letter == '\n' || letter == '\r';
}

/// The first line of `text`, without its end. Both are removed from `text`.
std::string_view take_line(std::string_view& text);
std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::vector<std::string_view> split_words(std::string_view line);

class TextReader {
 public:
  /// Skips a byte-order mark, and refuses a file that is not text.
  explicit TextReader(InputFile& file);

  /// The next line that is not blank, trimmed. It is valid until the next call.
  std::optional<std::string_view> next_line();
  /// The number, from 1, of the line that `next_line` returned last.
  [[nodiscard]] std::int64_t line_number() const { return line_number_; }

  /// Replaces `block` by the next whole lines, which are not counted. False at the end.
  bool next_block(Buffer<char>& block);
  /// Whether the file is short enough to have been read in one go.
  [[nodiscard]] bool is_all_in_memory() const { return exhausted_; }

  [[nodiscard]] const InputFile& file() const { return file_; }
  /// Blames the line that `next_line` returned last.
  [[noreturn]] void refuse(std::string_view cause) const { file_.refuse(cause, line_number_); }

 private:
  InputFile& file_;
  bool exhausted_ = false;
  Buffer<char> partial_line_;
  Buffer<char> lines_;
  std::string_view unread_;  ///< The part of `lines_` that `next_line` has not reached.
  std::int64_t line_number_ = 0;
};

}  // namespace sktune::io
