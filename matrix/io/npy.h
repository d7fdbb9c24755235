// NumPy's .npy arrays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "matrix/input.h"
#include "matrix/io/input_file.h"

namespace sktune::io {

struct NpyHeader {
  char kind = 'f';  ///< NumPy's letter: f, i, u, b for booleans, S and U for text.
  std::size_t item_bytes = 8;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<std::int64_t> shape;
  std::int64_t item_count = 1;
};

bool is_npy(InputFile& file);

/// Refuses complex and structured types, pickled objects, and more than `max_entries` items.
NpyHeader read_npy_header(InputFile& file);

/// The items that follow the header, in C order. `Number` is `double` or `std::int64_t`, and an
/// item that it can't hold exactly is refused.
template <class Number>
Buffer<Number> read_npy_items(InputFile& file, const NpyHeader& header);

/// The one short ASCII string that follows the header.
std::string read_npy_word(InputFile& file, const NpyHeader& header);

/// What precedes a Fortran-ordered array's little-endian items.
std::string format_npy_header(Precision precision, std::span<const std::int64_t> shape);

}  // namespace sktune::io
