#include "matrix/io/npz.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "matrix/io/entries.h"
#include "matrix/io/npy.h"

namespace sktune::io {
namespace {

using Integers = Buffer<std::int64_t>;

/// The archive's members, which may come in any order.
struct Arrays {
  std::string format;
  Buffer<double> values;
  std::vector<std::int64_t> values_shape;
  std::map<std::string, Integers, std::less<>> integers;

  Integers take(std::string_view name, const InputFile& file) {
    const auto found = integers.find(name);
    if (found == integers.end()) file.refuse(fmt::format("the array \"{}\" is missing", name));
    return std::move(found->second);
  }
};

Arrays read_arrays(InputFile& file) {
  Arrays arrays;
  for (; const auto& member = file.member(); file.next_member()) {
    const std::string name = std::filesystem::path(*member).stem();
    const NpyHeader header = read_npy_header(file);
    if (name == "format") {
      arrays.format = read_npy_word(file, header);
    } else if (name == "data") {
      arrays.values = read_npy_items<double>(file, header);
      arrays.values_shape = header.shape;
    } else if (header.kind == 'i' || header.kind == 'u') {
      arrays.integers[name] = read_npy_items<std::int64_t>(file, header);
    }
    file.peek(1);  // A member's checksum is compared only once its end has been seen.
  }
  return arrays;
}

MatrixInput from_diagonals(Arrays& arrays, std::int64_t rows, std::int64_t columns,
                           const InputFile& file) {
  const Integers offsets = arrays.take("offsets", file);
  if (arrays.values_shape.size() != 2 || arrays.values_shape[0] != std::ssize(offsets)) {
    file.refuse("the diagonals and their offsets disagree in number");
  }
  const std::int64_t width = arrays.values_shape[1];
  Entries entries;
  for (std::int64_t diagonal = 0; diagonal < std::ssize(offsets); ++diagonal) {
    const std::int64_t offset = std::clamp(offsets[diagonal], -rows, columns);
    const std::int64_t end = std::min({width, columns, rows + offset});
    for (std::int64_t column = std::max<std::int64_t>(offset, 0); column < end; ++column) {
      const double value = arrays.values[diagonal * width + column];
      if (value != 0) entries.add(column - offset, column, value);
    }
  }
  return std::move(entries).to_matrix(rows, columns);
}

MatrixInput from_blocks(Arrays& arrays, std::int64_t rows, std::int64_t columns,
                        const InputFile& file) {
  const Integers offsets = arrays.take("indptr", file);
  const Integers block_columns = arrays.take("indices", file);
  const std::vector<std::int64_t>& shape = arrays.values_shape;
  if (shape.size() != 3 || shape[0] != std::ssize(block_columns) || shape[1] == 0 ||
      shape[2] == 0 || std::ssize(offsets) != rows / shape[1] + 1 || offsets.front() != 0 ||
      offsets.back() != shape[0] || !std::ranges::is_sorted(offsets) ||
      std::ranges::any_of(block_columns, [&](std::int64_t column) {
        return column < 0 || column >= columns / shape[2];
      })) {
    file.refuse("the blocks, their indices and the shape disagree");
  }
  const std::int64_t height = shape[1];
  const std::int64_t width = shape[2];
  Entries entries;
  for (std::int64_t block_row = 0; block_row < rows / height; ++block_row) {
    for (std::int64_t block = offsets[block_row]; block < offsets[block_row + 1]; ++block) {
      for (std::int64_t place = 0; place < height * width; ++place) {
        entries.add(block_row * height + place / width,
                    block_columns[block] * width + place % width,
                    arrays.values[block * height * width + place]);
      }
    }
  }
  return std::move(entries).to_matrix(rows, columns);
}

}  // namespace

MatrixInput read_npz(InputFile& file) {
  Arrays arrays = read_arrays(file);
  if (arrays.format.empty()) {
    file.refuse("this .npz holds no sparse matrix; write one with scipy.sparse.save_npz");
  }
  const Integers shape = arrays.take("shape", file);
  if (shape.size() != 2) {
    file.refuse(fmt::format("the array has {} dimensions, not 2", shape.size()));
  }
  const std::int64_t rows = shape[0];
  const std::int64_t columns = shape[1];
  const auto offsets = arrays.integers.find("indptr");
  file.check_shape(rows, columns, std::ssize(arrays.values),
                   offsets == arrays.integers.end() ? 0 : std::ssize(offsets->second));

  const auto as_stored = [&](Format format, Integers outer, Integers inner) {
    return MatrixInput{
        format, rows, columns, std::move(outer), std::move(inner), std::move(arrays.values)};
  };
  if (arrays.format == "csr" || arrays.format == "csc") {
    return as_stored(arrays.format == "csr" ? Format::csr : Format::csc,
                     arrays.take("indptr", file), arrays.take("indices", file));
  }
  if (arrays.format == "coo" && arrays.integers.contains("coords")) {
    const Integers both = arrays.take("coords", file);
    const auto middle = both.begin() + std::ssize(both) / 2;
    return as_stored(Format::coo, {both.begin(), middle}, {middle, both.end()});
  }
  if (arrays.format == "coo") {
    return as_stored(Format::coo, arrays.take("row", file), arrays.take("col", file));
  }
  if (arrays.format == "dia") return from_diagonals(arrays, rows, columns, file);
  if (arrays.format == "bsr") return from_blocks(arrays, rows, columns, file);
  file.refuse(fmt::format("unknown sparse format {}", quote(arrays.format)));
}

}  // namespace sktune::io
