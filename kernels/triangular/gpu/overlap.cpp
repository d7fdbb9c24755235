#include "kernels/triangular/gpu/overlap.h"

#include <algorithm>

namespace sktune::triangular {
namespace {

/// Where some of a vector lies, and how long it is.
std::pair<std::size_t, std::size_t> bytes_at(const Context& context, Extent columns, Extent steps) {
  const std::size_t rows = context.sweep->rows();
  const std::size_t first_row = context.sweep->backward() ? rows - steps.end : steps.first;
  const std::size_t count = ((columns.end - columns.first - 1) * rows) + steps.end - steps.first;
  return {((columns.first * rows) + first_row) * bytes_of(context.precision),
          count * bytes_of(context.precision)};
}

}  // namespace

std::vector<Leg> plan_legs(std::span<const Extent> tiles, Index rows, int pieces) {
  const Index piece_rows = ((rows - 1) / pieces) + 1;
  const auto count = static_cast<Index>(tiles.size());
  // Each is rounded to whole pieces. `finished[t]` steps are final before tile t starts.
  std::vector<Index> finished(count + 1, rows);
  for (Index tile = count - 1; tile >= 0; --tile) {
    const Index first = tiles[tile].first;
    finished[tile] =
        std::min(finished[tile + 1], first > rows ? rows : first - (first % piece_rows));
  }

  // A leg this short would only add a launch.
  const Index least_tiles = std::max(1, std::min(count / 64, 64));
  std::vector<Leg> legs{{{0, 0}, {0, 0}, {0, 0}}};
  for (Index tile = 0; tile < count; ++tile) {
    const Index needed =
        std::min((tiles[tile].end + piece_rows - 1) / piece_rows * piece_rows, rows);
    const Leg last = legs.back();
    const bool gains = needed > last.fetched.end || last.returned.end > last.returned.first;
    if (gains && tile - last.tiles.first >= least_tiles && count - tile >= least_tiles) {
      legs.push_back({{tile, tile},
                      {last.fetched.end, last.fetched.end},
                      {last.returned.end, last.returned.end}});
    }
    Leg& leg = legs.back();
    leg.tiles.end = tile + 1;
    leg.fetched.end = std::max(leg.fetched.end, needed);
    leg.returned.end = finished[tile + 1];
  }
  return legs;
}

void fetch_b(const Context& context, const Operands& operands, Extent columns, Extent steps) {
  const auto [offset, size] = bytes_at(context, columns, steps);
  operands.queue->write_alongside(operands.device_b, offset, operands.b.subspan(offset, size));
}

void return_x(const Context& context, const Operands& operands, Extent columns, Extent steps) {
  const auto [offset, size] = bytes_at(context, columns, steps);
  operands.queue->read_alongside(operands.device_x, offset, operands.x.subspan(offset, size));
}

}  // namespace sktune::triangular
