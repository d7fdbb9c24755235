// Columns of numbers as text or CSV, in the forms that scripts and spreadsheets save.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "matrix/buffer.h"
#include "matrix/io/text_reader.h"

namespace sktune::io {

using Cells = std::vector<std::string_view>;

bool is_comment(std::string_view line);
/// What parts a line's cells: a semicolon, a tab, a comma or a space.
char separator_of(std::string_view line);
/// Unquoted, and without the empty cells that spreadsheets pad a row with.
Cells split_cells(std::string_view line, char separator);

struct Table {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  Buffer<double> values;  ///< Row after row.
  std::string heading;    ///< The last line of words above the numbers, if any.
};

/// Reads from `first_line`, which `text` returned last, to the end. Comments, and lines of words
/// above the numbers, are skipped, so the caller should check the number of rows.
Table read_table(std::string_view first_line, TextReader& text);

}  // namespace sktune::io
