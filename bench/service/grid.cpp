#include "bench/service/grid.h"

#include <algorithm>
#include <cmath>

#include "sktune/error.h"

namespace sktune::bench {

Grid::Grid(int width, int height, bool is_lower) {
  for (int row = 0; row < width * height; ++row) {
    if (row >= width) columns_.push_back(row - width);
    if (row % width > 0) columns_.push_back(row - 1);
    columns_.push_back(row);
    if (!is_lower && (row + 1) % width > 0) columns_.push_back(row + 1);
    if (!is_lower && row + width < width * height) columns_.push_back(row + width);
    offsets_.push_back(static_cast<std::int32_t>(columns_.size()));
    x.push_back(1 + (row % 7));
  }
  values_.resize(columns_.size());
  set_diagonal(5);
}

void Grid::set_diagonal(double diagonal) {
  b.assign(x.size(), 0);
  for (int row = 0; row < std::ssize(x); ++row) {
    for (int entry = offsets_[row]; entry < offsets_[row + 1]; ++entry) {
      values_[entry] = columns_[entry] == row ? diagonal : -1;
      b[row] += values_[entry] * x[columns_[entry]];
    }
  }
}

client::MatrixView Grid::view() const {
  return {client::Format::csr, std::ssize(x),       std::ssize(x),
          std::span(offsets_), std::span(columns_), values()};
}

void check(std::span<const double> result, std::span<const double> expected) {
  const auto is_near = [](double one, double other) { return std::abs(one - other) < 1e-9; };
  if (std::ranges::equal(result, expected, is_near)) return;
  throw Error(Code::internal, "WRONG_ANSWER", "the result is not the known one");
}

}  // namespace sktune::bench
