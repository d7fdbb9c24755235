#include "matrix/io/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "matrix/input.h"
#include "matrix/io/matrix_market_header.h"
#include "matrix/io/number.h"

namespace sktune::io {
namespace {

constexpr auto nowhere = std::string_view::npos;

std::string_view unquote(std::string_view cell) {
  cell = trim(cell);
  const bool quoted = cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"');
  return quoted ? trim(cell.substr(1, cell.size() - 2)) : cell;
}

/// The first `letter` outside double quotes.
std::size_t find_unquoted(std::string_view line, char letter) {
  bool quoted = false;
  for (std::size_t place = 0; place < line.size(); ++place) {
    if (line[place] == '"') quoted = !quoted;
    if (line[place] == letter && !quoted) return place;
  }
  return nowhere;
}

/// A number with a decimal point or a decimal comma.
std::optional<double> parse_cell(std::string_view cell) {
  if (cell.find(',') == nowhere) return parse_real(cell);
  std::string respelled(cell);
  std::ranges::replace(respelled, ',', '.');
  return parse_real(respelled);
}

/// Whether the comma could be grouping thousands, as in 1,234.
bool could_group_thousands(std::string_view cell) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  const std::size_t comma = cell.find(',');
  return comma >= 1 && comma <= 3 && cell.size() == comma + 4 && cell.front() != '0' &&
         parse_integer(cell.substr(comma + 1));
}

/// Whether two cells could be one number with a decimal comma, as in 1,5 or 1,5E-03.
bool could_be_one_number(std::string_view line) {
  return line.find('.') == nowhere && line.find(',') != nowhere && parse_cell(line);
}

/// A reading that stays in doubt unless some line of the file rules it out.
class Doubt {
 public:
  void observe(bool possible, std::string_view example, std::int64_t line) {
    settled_ |= !possible;
    if (line_ != 0) return;
    example_ = quote(example);
    line_ = line;
  }

  void refuse_if_open(const InputFile& file, std::string_view question) const {
    if (line_ != 0 && !settled_) file.refuse(fmt::format("{} {}", example_, question), line_);
  }

 private:
  bool settled_ = false;
  std::string example_;
  std::int64_t line_ = 0;
};

class TableParser {
 public:
  explicit TableParser(const TextReader& text) : text_(text) {}

  void add(std::string_view line) {
    if (is_matrix_market_banner(line)) text_.refuse("the banner must be the file's first line");
    if (is_comment(line)) return;
    if (table_.rows == 0) separator_ = separator_of(line);
    Cells cells = split_cells(line, separator_);
    if (cells.empty()) return;
    if (table_.rows == 0 && take_heading(cells)) {
      table_.heading = line;
      return;
    }

    if (has_row_labels_) cells.erase(cells.begin());
    if (table_.rows == 0) table_.columns = std::ssize(cells);
    if (std::ssize(cells) != table_.columns) {
      text_.refuse(fmt::format(
          "the rows above have {} columns, but {} has {}{}", table_.columns, quote(line),
          cells.size(), separator_ == ',' ? "; if those are decimal commas, write points" : ""));
    }
    if (std::ssize(table_.values) + table_.columns > max_entries) {
      text_.refuse(fmt::format("the table is past the limit of {} values", max_entries));
    }
    for (const std::string_view cell : cells) add_value(cell);
    ++table_.rows;
    if (separator_ == ',' && table_.columns == 2 && heading_columns_ != 2) {
      one_number_.observe(could_be_one_number(line), line, text_.line_number());
    }
  }

  Table finish() && {
    if (table_.rows == 0) text_.file().refuse("the file holds no numbers");
    one_number_.refuse_if_open(text_.file(),
                               "could be two columns, or one number with a decimal comma; write "
                               "decimal points, or give two columns a heading each");
    thousands_.refuse_if_open(text_.file(),
                              "could have a decimal comma or a thousands separator; write the "
                              "numbers with decimal points and no grouping");
    return std::move(table_);
  }

 private:
  /// Takes a title or the columns' names. pandas and R leave the first name empty above their row
  /// labels, and pandas names the other columns with numbers.
  bool take_heading(const Cells& cells) {
    const bool labels_rows = cells.front().empty();
    if (!labels_rows && parse_cell(cells.front())) return false;
    if (!labels_rows && has_row_labels_) return false;
    has_row_labels_ = labels_rows;
    heading_columns_ = separator_ == ',' ? cells.size() : 1;
    return true;
  }

  void add_value(std::string_view cell) {
    if (cell.empty()) text_.refuse("a cell is empty");
    const std::optional<double> value = parse_cell(cell);
    if (!value) text_.refuse(fmt::format("{} is not a real number", quote(cell)));
    table_.values.push_back(*value);

    const bool has_comma = cell.find(',') != nowhere;
    if (has_comma) thousands_.observe(could_group_thousands(cell), cell, text_.line_number());
    seen_comma_ |= has_comma;
    seen_point_ |= cell.find('.') != nowhere;
    if (seen_comma_ && seen_point_) {
      text_.refuse(
          fmt::format("with {}, the numbers have both points and commas; write them with "
                      "decimal points and no grouping",
                      quote(cell)));
    }
  }

  const TextReader& text_;
  Table table_;
  char separator_ = ' ';
  bool has_row_labels_ = false;
  std::size_t heading_columns_ = 0;
  bool seen_comma_ = false;
  bool seen_point_ = false;
  Doubt one_number_;
  Doubt thousands_;
};

}  // namespace

/// A spreadsheet's errors, such as #N/A and #DIV/0!, are bad values and not comments.
bool is_comment(std::string_view line) {
  for (const char* error : {"#N/A", "#DIV/0!", "#NUM!", "#VALUE!", "#REF!", "#NAME?"}) {
    if (line.starts_with(error)) return false;
  }
  return line.starts_with('#') || line.starts_with('%');
}

/// Commas come after semicolons and tabs, because between those they are decimal commas.
char separator_of(std::string_view line) {
  for (const char separator : {';', '\t', ','}) {
    if (find_unquoted(line, separator) != nowhere) return separator;
  }
  return ' ';
}

Cells split_cells(std::string_view line, char separator) {
  Cells cells;
  if (separator == ' ' || separator == '\t') {
    cells = split_words(line);
  } else {
    for (std::size_t end = 0; end != nowhere; line.remove_prefix(end == nowhere ? 0 : end + 1)) {
      end = find_unquoted(line, separator);
      cells.push_back(line.substr(0, end));
    }
  }
  std::ranges::transform(cells, cells.begin(), unquote);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

Table read_table(std::string_view first_line, TextReader& text) {
  TableParser parser(text);
  for (std::optional line = first_line; line; line = text.next_line()) parser.add(*line);
  return std::move(parser).finish();
}

}  // namespace sktune::io
