#include "kernels/triangular/gpu/level_rows.h"

#include <algorithm>

#include "kernels/triangular/ordering.h"

namespace sktune::triangular {

LevelRows::LevelRows(const Context& context, LevelRange levels) {
  const Sweep& sweep = *context.sweep;
  const Buffer<Index> order = order_rows(context, levels, {});
  offsets.assign(order.size() + 1, 0);
  for (std::size_t position = 0; position < order.size(); ++position) {
    offsets[position + 1] = offsets[position] + sweep.dependencies(order[position]).size() + 1;
  }
  columns.resize(offsets.back());
  sources.resize(offsets.back());
  context.hardware->team.for_pieces(std::ssize(order), 4096, [&](auto first, auto end) {
    std::vector<std::pair<Index, Index>> by_level;
    for (auto position = first; position < end; ++position) {
      const EntryRange range = sweep.dependencies(order[position]);
      by_level.clear();
      for (Index entry = range.first; entry < range.end; ++entry) {
        by_level.emplace_back(sweep.level(sweep.column(entry)), entry);
      }
      std::ranges::sort(by_level);
      std::uint32_t place = offsets[position];
      for (const auto& [level, entry] : by_level) {
        columns[place] = sweep.column(entry);
        sources[place++] = entry;
      }
      columns[place] = order[position];
      sources[place] = reciprocal_source(sweep, order[position]);
    }
  });
}

}  // namespace sktune::triangular
