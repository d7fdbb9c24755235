// The entries of each placed row, with long rows split into parts. slices.h explains the words.
#pragma once

#include <span>
#include <vector>

#include "kernels/triangular/gpu/placement.h"

namespace sktune::triangular {

/// An entry, and where its column's x is found.
struct Link {
  std::uint32_t word;
  Source source;
};

struct Links {
  std::span<const Link> far;
  std::span<const Link> near;
};

class Linker {
 public:
  /// Adds the parts, and tiles for them, to `placement`.
  explicit Linker(Placement& placement);

  /// The links of a position in `tile`; they last until `scratch` is next used. `in_order` sorts
  /// them, where that matters, by when they should become ready.
  Links links_of(std::uint32_t position, std::size_t tile, bool in_order,
                 std::vector<Link>& scratch) const;

  /// Every tile, after those that it depends on.
  [[nodiscard]] std::vector<Index> tile_order() const { return stable_order(tile_keys_); }

 private:
  struct SplitRow {
    std::uint32_t position = 0;
    std::size_t parts = 0;
    std::vector<Link> given_away;
    std::vector<Link> kept;  ///< The first are to its parts.
    std::size_t near = 0;
  };

  [[nodiscard]] Links own_links(std::uint32_t position, std::size_t tile, bool in_order,
                                std::vector<Link>& scratch) const;
  void split(std::uint32_t position, std::size_t tile, std::vector<Link>& scratch);
  void place_parts();

  Placement* placement_;
  std::vector<std::vector<SplitRow>> splits_;  ///< For each tile of rows.
  std::vector<std::span<const Link>> parts_;
  std::vector<std::uint64_t> tile_keys_;
};

}  // namespace sktune::triangular
