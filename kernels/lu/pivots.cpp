#include "kernels/lu/pivots.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sktune/error.h"

namespace sktune::lu {
namespace {

void check_order(std::span<const Index> order, Index size, std::string_view name) {
  const auto refuse = [&](const std::string& cause) {
    throw Error(Code::invalid_argument, "BAD_PERMUTATION",
                fmt::format("the {} order {}", name, cause));
  };
  if (std::ssize(order) != size) refuse(fmt::format("has {} items, not {}", order.size(), size));
  std::vector<char> seen(size);
  for (const Index item : order) {
    if (item < 0 || item >= size) refuse(fmt::format("holds {}, which is out of range", item));
    if (std::exchange(seen[item], 1) != 0) refuse(fmt::format("holds {} twice", item));
  }
}

}  // namespace

std::vector<Index> inverse_of(std::span<const Index> order) {
  std::vector<Index> inverse(order.size());
  for (Index step = 0; step < std::ssize(order); ++step) inverse[order[step]] = step;
  return inverse;
}

void check_pivots(const Pivots& pivots, Index size) {
  check_order(pivots.rows, size, "row");
  check_order(pivots.columns, size, "column");
}

std::string to_bytes(const Pivots& pivots) {
  std::string bytes;
  for (const auto* order : {&pivots.rows, &pivots.columns}) {
    bytes.append(reinterpret_cast<const char*>(order->data()), order->size() * sizeof(Index));
  }
  return bytes;
}

Pivots parse_pivots(std::string_view bytes, Index size) {
  const std::size_t count = bytes.size() / (2 * sizeof(Index));
  Pivots pivots{std::vector<Index>(count), std::vector<Index>(count)};
  for (auto* order : {&pivots.rows, &pivots.columns}) {
    std::copy_n(bytes.begin(), count * sizeof(Index), reinterpret_cast<char*>(order->data()));
    bytes.remove_prefix(count * sizeof(Index));
  }
  check_pivots(pivots, size);
  return pivots;
}

void refuse_singular(Index column, std::string_view cause) {
  throw Error(Code::invalid_argument, "SINGULAR", fmt::format("the matrix is singular: {}", cause),
              {.column = column});
}

}  // namespace sktune::lu
