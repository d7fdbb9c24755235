#include "kernels/triangular/gpu/links.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace sktune::triangular {
namespace {

constexpr std::size_t warp_entries = std::size_t{warp_lanes} * round_entries;

/// As a signed number, an earlier segment's word comes first.
std::int32_t readiness(const Link& link) {
  return static_cast<std::int32_t>(link.word);
}

}  // namespace

Linker::Linker(Placement& placement) : placement_(&placement), splits_(placement.tiles()) {
  placement.for_tiles([&](std::size_t first, std::size_t end) {
    std::vector<Link> scratch;
    for (auto tile = first; tile < end; ++tile) {
      for (const Slice& slice : placement.slices_of(tile)) {
        if (slice.heads == 1 && slice.lanes == warp_lanes)
          split(slice.first_position, tile, scratch);
      }
    }
  });
  for (std::size_t tile = 0; tile < splits_.size(); ++tile) tile_keys_.push_back((2 * tile) + 1);
  place_parts();
}

// Near entries that the row's lanes can't hold are polled like far ones.
Links Linker::own_links(std::uint32_t position, std::size_t tile, bool in_order,
                        std::vector<Link>& scratch) const {
  const Sweep& sweep = *placement_->context->sweep;
  const Index row = placement_->rows[position];
  const EntryRange range = sweep.dependencies(row);
  if (std::ssize(scratch) < range.size()) scratch.resize(range.size());
  const std::span all = std::span(scratch).first(range.size());
  const std::int32_t first_near = placement_->slicing.near
                                      ? static_cast<std::int32_t>(placement_->first_position(tile))
                                      : std::numeric_limits<std::int32_t>::max();
  std::size_t far = 0;
  std::size_t first_of_near = all.size();
  for (Index rank = 0; rank < range.size(); ++rank) {
    const Index entry = sweep.entry_at(range, rank);
    const Link link{placement_->words[sweep.column(entry)], static_cast<Source>(entry)};
    all[readiness(link) < first_near ? far++ : --first_of_near] = link;
  }
  const std::size_t round = std::size_t{round_entries} * placement_->lanes_for(row);
  const std::size_t near = std::min(all.size() - far, round);
  // Entries that fit one round are polled together, in whatever order.
  if (far + near < all.size() || (in_order && far > round)) std::ranges::sort(all, {}, readiness);
  return {all.first(all.size() - near), all.last(near)};
}

void Linker::split(std::uint32_t position, std::size_t tile, std::vector<Link>& scratch) {
  const Sweep& sweep = *placement_->context->sweep;
  if (std::cmp_less_equal(sweep.dependencies(placement_->rows[position]).size(), warp_entries))
    return;
  const auto [far, near] = own_links(position, tile, true, scratch);
  if (far.size() <= warp_entries) return;

  // The row keeps its latest entries, so that no part is on the critical path.
  const std::size_t links_to_parts =
      std::min((far.size() - 2) / (warp_entries - 1), warp_entries / 2);
  const auto in_this_tile = std::ranges::lower_bound(
      far, static_cast<std::int32_t>(placement_->first_position(tile)), {}, readiness);
  const auto boundary = std::min(far.end() - (warp_entries - links_to_parts), in_this_tile);
  if (boundary == far.begin()) return;
  SplitRow& row = splits_[tile].emplace_back();
  row.position = position;
  row.given_away.assign(far.begin(), boundary);
  row.parts = ((row.given_away.size() - 1) / warp_entries) + 1;
  row.kept.resize(row.parts);
  row.kept.insert(row.kept.end(), boundary, far.end());
  row.kept.insert(row.kept.end(), near.begin(), near.end());
  row.near = near.size();
}

// A tile of parts must come after all the tiles that they read, and before all that read them.
void Linker::place_parts() {
  struct Part {
    std::span<const Link> links;
    Link* link_to_it;
    std::size_t reader_tile;
  };
  std::vector<Part> parts;
  std::vector<std::uint64_t> first_tiles;  // That each may stand before.
  const std::size_t tile_lanes = std::size_t{warp_lanes} * placement_->slicing.tile_slices;
  for (std::size_t tile = 0; tile < splits_.size(); ++tile) {
    for (SplitRow& row : splits_[tile]) {
      const std::span<const Link> all = row.given_away;
      for (std::size_t part = 0; part < row.parts; ++part) {
        const std::size_t first = all.size() * part / row.parts;
        const auto links = all.subspan(first, (all.size() * (part + 1) / row.parts) - first);
        const std::uint32_t latest = links.back().word;
        parts.push_back({links, &row.kept[part], tile});
        first_tiles.push_back(
            latest >= earlier_mark ? 0 : (placement_->threads[latest] / tile_lanes) + 1);
      }
    }
  }

  int room = 0;
  std::size_t first_reader = 0;
  for (const Index index : stable_order(first_tiles)) {
    const Part& part = parts[index];
    const bool starts_tile = room == 0 || first_tiles[index] > first_reader;
    if (starts_tile) {
      room = placement_->slicing.tile_slices;
      first_reader = part.reader_tile;
      tile_keys_.emplace_back();
    }
    --room;
    first_reader = std::min(first_reader, part.reader_tile);
    tile_keys_.back() = 2 * first_tiles[index];
    // A part's result is 0 less its sum.
    *part.link_to_it = {placement_->add_part(starts_tile), minus_one_source};
    parts_.push_back(part.links);
  }
}

Links Linker::links_of(std::uint32_t position, std::size_t tile, bool in_order,
                       std::vector<Link>& scratch) const {
  if (placement_->is_part(position)) return {parts_[position - placement_->rows.size()], {}};
  const auto split = std::ranges::find(splits_[tile], position, &SplitRow::position);
  if (split == splits_[tile].end()) return own_links(position, tile, in_order, scratch);
  const std::span kept(split->kept);
  return {kept.first(kept.size() - split->near), kept.last(split->near)};
}

}  // namespace sktune::triangular
