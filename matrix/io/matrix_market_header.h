// The banner and the size line of a Matrix Market file.
#pragma once

#include <cstdint>
#include <string_view>

#include "matrix/io/text_reader.h"

namespace sktune::io {

enum class Symmetry : std::uint8_t { general, symmetric, skew };

struct MatrixMarketHeader {
  int index_count = 2;     ///< On each line: 2, or 1 for a `vector`, or 0 for an `array`.
  bool has_values = true;  ///< False for a `pattern`, whose values are ones.
  Symmetry symmetry = Symmetry::general;
  std::int64_t rows = 0;
  std::int64_t columns = 1;
  std::int64_t stored_entries = 0;
};

bool is_matrix_market_banner(std::string_view line);

/// Parses `banner`, the line that `text` returned last, and reads on to the size line.
MatrixMarketHeader read_matrix_market_header(std::string_view banner, TextReader& text);

}  // namespace sktune::io
