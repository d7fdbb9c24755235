#include "client/cpp/stacked_factors.h"

#include <algorithm>

#include "sktune/error.h"

namespace sktune::client {
namespace {

void require(bool holds, const char* reason, const char* cause) {
  if (!holds) throw Error(Code::invalid_argument, reason, cause);
}

template <class Wide, class Array>
std::vector<Wide> widened(const Array& array) {
  return std::visit([](auto items) { return std::vector<Wide>(items.begin(), items.end()); },
                    array);
}

}  // namespace

StackedFactors::StackedFactors(const Factors& factors) : size_(factors.lower.rows) {
  add_factor(l, factors.lower);
  add_factor(u, factors.upper);
  add_permutation(p, factors.row_places);
  add_permutation(q, factors.column_places);
}

MatrixView StackedFactors::view() const {
  return {Format::coo,      blocks * size_,      size_,
          std::span(rows_), std::span(columns_), Values(std::span(values_))};
}

void StackedFactors::add(Block block, std::int64_t row, std::int64_t column) {
  require(row >= 0 && row < size_, "INDEX_OUT_OF_RANGE", "a factor's row index is out of range");
  rows_.push_back((block * size_) + row);
  columns_.push_back(column);
}

void StackedFactors::add_factor(Block block, const MatrixView& factor) {
  require(factor.rows == size_ && factor.columns == size_ && factor.values.has_value(), "BAD_SHAPE",
          "L and U must be square, of one size, and have values");
  std::vector outer = widened<std::int64_t>(factor.outer);
  const std::vector inner = widened<std::int64_t>(factor.inner);
  const std::vector values = widened<double>(*factor.values);
  if (factor.format != Format::coo) {
    require(std::ssize(outer) == size_ + 1 && outer.front() == 0 && std::ranges::is_sorted(outer) &&
                outer.back() == std::ssize(inner),
            "BAD_OFFSETS", "a factor's offsets must rise from 0 to its number of entries");
    std::vector<std::int64_t> lines;
    for (std::int64_t line = 0; line < size_; ++line) lines.resize(outer[line + 1], line);
    outer = std::move(lines);
  }
  require(outer.size() == inner.size() && values.size() == inner.size(), "LENGTH_MISMATCH",
          "a factor's arrays differ in length");
  const bool is_by_column = factor.format == Format::csc;
  for (std::size_t entry = 0; entry < inner.size(); ++entry) {
    add(block, (is_by_column ? inner : outer)[entry], (is_by_column ? outer : inner)[entry]);
  }
  values_.insert(values_.end(), values.begin(), values.end());
}

void StackedFactors::add_permutation(Block block, std::span<const std::int32_t> places) {
  if (places.empty()) return;
  std::vector<std::int32_t> sorted(places.begin(), places.end());
  std::ranges::sort(sorted);
  require(std::ssize(sorted) == size_ && sorted.front() == 0 && sorted.back() == size_ - 1 &&
              std::ranges::adjacent_find(sorted) == sorted.end(),
          "BAD_PERMUTATION", "a permutation must hold each number from 0 to n - 1 once");
  for (std::int64_t index = 0; index < size_; ++index) {
    add(block, block == p ? places[index] : index, block == p ? index : places[index]);
  }
  values_.resize(rows_.size(), 1);
}

}  // namespace sktune::client
