// The entries of a Matrix Market file, parsed in parallel as the text streams in.
#pragma once

#include "matrix/io/entries.h"
#include "matrix/io/matrix_market_header.h"
#include "matrix/io/text_reader.h"

namespace sktune::io {

/// Reads all that follows the size line, and fills in the other triangle of a symmetric matrix.
/// Indices count from 0. The zeros of an `array` are not entries; those of a `coordinate` file are.
Entries read_matrix_market_entries(const MatrixMarketHeader& header, TextReader& text);

}  // namespace sktune::io
