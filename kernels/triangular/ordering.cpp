#include "kernels/triangular/ordering.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace sktune::triangular {
namespace {

/// A row's cone is the last row of the band's first level that it descends from.
void sort_by_cone(const Sweep& sweep, Index first_level, std::span<Index> rows,
                  std::span<Index> cones) {
  std::vector<std::uint64_t> keys(rows.size());
  Index next_cone = 0;
  for (std::size_t place = 0; place < rows.size(); ++place) {
    const Index row = rows[place];
    const EntryRange range =
        sweep.level(row) == first_level ? EntryRange() : sweep.dependencies(row);
    Index cone = sweep.level(row) == first_level ? next_cone++ : 0;
    for (Index entry = range.first; entry < range.end; ++entry) {
      const Index column = sweep.column(entry);
      if (sweep.level(column) >= first_level) cone = std::max(cone, cones[column]);
    }
    keys[place] = cones[row] = cone;
  }
  std::vector<Index> sorted = stable_order(keys);
  for (Index& item : sorted) item = rows[item];
  std::ranges::copy(sorted, rows.begin());
}

}  // namespace

Buffer<Index> order_rows(const Context& context, LevelRange levels, Ordering ordering) {
  const Sweep& sweep = *context.sweep;
  const Index band_count = ((levels.size() - 1) / ordering.band_levels) + 1;
  std::vector<Index> bands(levels.size());  // A table is faster than a division for each row.
  std::vector<Index> starts(band_count + 1, 0);
  for (Index level = 0; level < levels.size(); ++level) {
    bands[level] = level / ordering.band_levels;
    starts[bands[level] + 1] += sweep.levels()[levels.first + level].rows;
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  Buffer<Index> order(starts.back());
  std::vector<Index> next = starts;
  for (Index step = 0; step < sweep.rows(); ++step) {
    const Index row = sweep.row_at(step);
    const Index level = sweep.level(row);
    if (levels.contains(level)) order[next[bands[level - levels.first]]++] = row;
  }
  if (!ordering.cones || ordering.band_levels == 1) return order;

  Buffer<Index> cones(sweep.rows());
  context.hardware->team.for_pieces(band_count, 1, [&](Index band, Index /*end*/) {
    sort_by_cone(sweep, levels.first + (band * ordering.band_levels),
                 std::span(order).subspan(starts[band], starts[band + 1] - starts[band]), cones);
  });
  return order;
}

std::vector<Index> stable_order(std::span<const std::uint64_t> keys) {
  std::vector<Index> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  if (std::ranges::is_sorted(keys)) return order;

  // A radix sort, on just the bytes in which the keys differ.
  const std::uint64_t least = std::ranges::min(keys);
  std::uint64_t varying = 0;
  for (const std::uint64_t key : keys) varying |= key - least;
  std::vector<Index> sorted(keys.size());
  for (int shift = 0; shift < 64; shift += 8) {
    if (((varying >> shift) & 255) == 0) continue;
    const auto digit = [&](std::uint64_t key) { return ((key - least) >> shift) & 255; };
    std::array<Index, 257> next{};
    for (const std::uint64_t key : keys) ++next[digit(key) + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    for (const Index item : order) sorted[next[digit(keys[item])]++] = item;
    order.swap(sorted);
  }
  return order;
}

}  // namespace sktune::triangular
