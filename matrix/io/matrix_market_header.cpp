#include "matrix/io/matrix_market_header.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <string>
#include <vector>

#include "matrix/input.h"
#include "matrix/io/number.h"

namespace sktune::io {
namespace {

/// In lower case, and without the percent signs that lead it.
std::string normalize_banner(std::string_view line) {
  return lower_case(line.substr(std::min(line.find_first_not_of("% \t"), line.size())));
}

/// The banner's words, taken from left to right.
class Banner {
 public:
  Banner(std::string_view line, const TextReader& text)
      : line_(normalize_banner(line)), words_(split_words(line_)), text_(text) {}

  /// Takes the next word if it is one of these.
  bool take(std::initializer_list<std::string_view> spellings) {
    const bool found =
        next_ < words_.size() && std::ranges::find(spellings, words_[next_]) != spellings.end();
    if (found) ++next_;
    return found;
  }

  [[nodiscard]] bool at_end() const { return next_ == words_.size(); }

  [[noreturn]] void refuse(std::string_view expected) const {
    text_.refuse(at_end() ? fmt::format("the banner ends where it should say {}", expected)
                          : fmt::format("unknown banner word {}; expected {}", quote(words_[next_]),
                                        expected));
  }

 private:
  std::string line_;
  std::vector<std::string_view> words_;
  std::size_t next_ = 0;
  const TextReader& text_;
};

void read_sizes(TextReader& text, bool is_vector, MatrixMarketHeader& header) {
  std::optional<std::string_view> line = text.next_line();
  while (line && line->starts_with('%')) line = text.next_line();
  if (!line) text.refuse("the file ends before its size line");

  std::vector<std::int64_t*> sizes{&header.rows};
  if (!is_vector) sizes.push_back(&header.columns);
  if (header.index_count > 0) sizes.push_back(&header.stored_entries);
  const std::vector<std::string_view> words = split_words(*line);
  for (std::size_t place = 0; place < sizes.size(); ++place) {
    const auto size = words.size() == sizes.size() ? parse_integer(words[place]) : std::nullopt;
    if (!size) {
      text.refuse(fmt::format("expected the size line \"rows{}{}\", but found {}",
                              is_vector ? "" : " columns", header.index_count > 0 ? " entries" : "",
                              quote(*line)));
    }
    *sizes[place] = *size;
  }
}

/// How many values an `array` holds. Sizes past the limits, which are refused, can't overflow it.
std::int64_t array_length(const MatrixMarketHeader& header) {
  const std::int64_t rows = std::clamp<std::int64_t>(header.rows, 0, max_rows);
  if (header.symmetry == Symmetry::symmetric) return rows * (rows + 1) / 2;
  if (header.symmetry == Symmetry::skew) return rows * (rows - 1) / 2;
  return rows * std::clamp<std::int64_t>(header.columns, 0, max_rows);
}

}  // namespace

bool is_matrix_market_banner(std::string_view line) {
  return line.starts_with('%') && normalize_banner(line).starts_with("matrixmarket");
}

MatrixMarketHeader read_matrix_market_header(std::string_view banner, TextReader& text) {
  MatrixMarketHeader header;
  Banner words(banner, text);
  if (!words.take({"matrixmarket"})) words.refuse("MatrixMarket");

  const bool is_vector = words.take({"vector"});
  if (!is_vector && !words.take({"matrix"})) words.refuse("matrix or vector");

  if (words.take({"coordinate", "coord"})) {
    header.index_count = is_vector ? 1 : 2;
  } else if (words.take({"array"})) {
    header.index_count = 0;
  } else {
    words.refuse("coordinate or array");
  }

  // Some writers leave the field out. A line with no value, or with two, is then refused.
  if (words.take({"complex"})) text.refuse(complex_cause);
  header.has_values = header.index_count == 0 || !words.take({"pattern"});
  const bool has_field =
      !header.has_values || words.take({"real", "double", "integer", "unsigned-integer"});

  if (words.take({"symmetric", "hermitian"})) {
    header.symmetry = Symmetry::symmetric;
  } else if (words.take({"skew-symmetric"})) {
    header.symmetry = Symmetry::skew;
  } else if (!words.take({"general"})) {
    words.refuse(has_field ? "general, symmetric or skew-symmetric" : "real, integer or pattern");
  }
  if (!words.at_end()) words.refuse("the end of the line");

  read_sizes(text, is_vector, header);
  if (header.index_count == 0) header.stored_entries = array_length(header);
  text.file().check_shape(header.rows, header.columns, header.stored_entries, 0,
                          text.line_number());
  if (header.symmetry != Symmetry::general && header.rows != header.columns) {
    text.refuse(fmt::format("a symmetric matrix is square, but this one is {} x {}", header.rows,
                            header.columns));
  }
  return header;
}

}  // namespace sktune::io
