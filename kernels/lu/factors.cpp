#include "kernels/lu/factors.h"

#include <numeric>

namespace sktune::lu {
namespace {

/// `enumerate(add)` calls `add(row, column, place)` for every entry, each row's from left to right.
template <class Enumerate>
Factor by_rows(Index size, const Enumerate& enumerate) {
  Pattern pattern{size, size, Buffer<Index>(size + 1, 0), {}};
  Buffer<Index>& offsets = pattern.row_offsets;
  enumerate([&](Index row, Index, Place) { ++offsets[row + 1]; });
  std::inclusive_scan(offsets.begin(), offsets.end(), offsets.begin());
  pattern.column_indices.resize(pattern.entries());
  Buffer<Index> places(pattern.entries());
  Buffer<Index> next = offsets;
  enumerate([&](Index row, Index column, Place place) {
    pattern.column_indices[next[row]] = column;
    places[next[row]++] = static_cast<Index>(place);
  });
  return {std::make_shared<Pattern>(std::move(pattern)),
          std::make_shared<Buffer<Index>>(std::move(places))};
}

}  // namespace

Factor lower_factor(const Supernodes& supernodes, Index size) {
  return by_rows(size, [&](const auto& add) {
    for (const Node& node : supernodes.nodes) {
      const Panel& panel = node.panels[lower_side];
      const std::span rows = supernodes.indices_of(panel);
      for (Index row = 1; row < panel.height; ++row) {
        for (Index column = 0; column < std::min(row, node.width); ++column) {
          add(rows[row], node.first + column, panel.first_place + (column * panel.height) + row);
        }
      }
    }
  });
}

Factor upper_factor(const Supernodes& supernodes, Index size) {
  return by_rows(size, [&](const auto& add) {
    for (const Node& node : supernodes.nodes) {
      const auto& [block, panel] = node.panels;
      for (Index row = 0; row < node.width; ++row) {
        for (Index column = row; column < node.width; ++column) {
          add(node.first + row, node.first + column,
              block.first_place + (column * block.height) + row);
        }
        Place place = panel.first_place + (row * panel.height);
        for (const Index column : supernodes.indices_of(panel))
          add(node.first + row, column, place++);
      }
    }
  });
}

Factor transpose(const Factor& factor) {
  auto [pattern, places] = sktune::transpose(*factor.pattern);
  for (Index& place : places) place = (*factor.places)[place];
  return {std::make_shared<Pattern>(std::move(pattern)),
          std::make_shared<Buffer<Index>>(std::move(places))};
}

}  // namespace sktune::lu
