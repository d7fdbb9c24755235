#include "matrix/io/text_reader.h"

#include <algorithm>
#include <cctype>

namespace sktune::io {
namespace {

/// Small enough that a block and what is parsed from it stay in one core's cache.
constexpr std::size_t block_bytes = std::size_t{512} << 10;
constexpr std::size_t longest_line_bytes = std::size_t{256} << 20;

}  // namespace

std::string_view take_line(std::string_view& text) {
  const std::string_view line(text.begin(), std::ranges::find_if(text, is_line_end));
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return lower;
}

std::vector<std::string_view> split_words(std::string_view line) {
  std::vector<std::string_view> words;
  for (line = trim(line); !line.empty(); line = trim(line.substr(words.back().size()))) {
    words.emplace_back(line.begin(), std::ranges::find_if(line, is_blank));
  }
  return words;
}

TextReader::TextReader(InputFile& file) : file_(file) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (file.peek(256).find('\0') != std::string_view::npos) {
    file.refuse(
        "this is neither UTF-8 text nor a binary format that sktune reads; if it is UTF-16 "
        "or a workbook, save it as UTF-8 text");
  }
  next_block(lines_);
  unread_ = {lines_.data(), lines_.size()};
  if (unread_.starts_with(byte_order_mark)) unread_.remove_prefix(byte_order_mark.size());
}

std::optional<std::string_view> TextReader::next_line() {
  while (true) {
    if (unread_.empty()) {
      if (!next_block(lines_)) return std::nullopt;
      unread_ = {lines_.data(), lines_.size()};
    }
    ++line_number_;
    if (const std::string_view line = trim(take_line(unread_)); !line.empty()) return line;
  }
}

bool TextReader::next_block(Buffer<char>& block) {
  if (!unread_.empty()) {
    block.assign(unread_.begin(), unread_.end());
    unread_ = {};
    return true;
  }
  block = partial_line_;
  partial_line_.clear();
  while (!exhausted_) {
    const std::size_t start = block.size();
    if (start > longest_line_bytes) file_.refuse("a line is longer than the limit of 256 MiB");
    block.resize(start + block_bytes);
    block.resize(start + file_.read({block.data() + start, block_bytes}));
    exhausted_ = block.size() < start + block_bytes;
    if (exhausted_) break;
    // The last byte is no place to cut: it may be the CR of a CRLF.
    const std::string_view fresh(block.data() + start,
                                 block_bytes - (block.back() == '\r' ? 1 : 0));
    if (const std::size_t end = fresh.find_last_of("\r\n"); end != std::string_view::npos) {
      const std::size_t whole_bytes = start + end + 1;
      partial_line_.assign(block.data() + whole_bytes, block.data() + block.size());
      block.resize(whole_bytes);
      break;
    }
  }
  return !block.empty();
}

}  // namespace sktune::io
