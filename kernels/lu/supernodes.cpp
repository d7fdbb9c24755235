// Symbolic elimination. A pivot's rows are its own in A and those of every earlier node that has
// its column, and its columns likewise. Once a node has met a pivot in both its row and its column,
// that pivot passes on all that is left of it (Eisenstat and Liu's pruning).
#include "kernels/lu/supernodes.h"

#include <algorithm>
#include <utility>

namespace sktune::lu {
namespace {

constexpr std::int64_t max_light_products = 200;
constexpr double scatter_flops = 16;
constexpr Index none = -1;

/// The share of a node's entries that may be zeros. Narrow nodes gain most from widening.
double padding_allowance(Index width) {
  return width < 8 ? 0.25 : width < 24 ? 0.12 : 0.05;
}

/// A list of numbers for each pivot.
class Lists {
 public:
  explicit Lists(Index count) : heads_(count, none) {}

  void add(Index list, Index item) {
    links_.push_back({item, heads_[list]});
    heads_[list] = static_cast<Index>(links_.size()) - 1;
  }
  template <class Body>
  void for_each(Index list, const Body& body) const {
    for (Index link = heads_[list]; link != none; link = links_[link].next) body(links_[link].item);
  }

 private:
  struct Link {
    Index item;
    Index next;
  };
  std::vector<Index> heads_;
  std::vector<Link> links_;
};

class Elimination {
 public:
  Elimination(const Pattern& matrix, const Pivots& pivots)
      : size_(matrix.rows), sides_{Half(size_), Half(size_)}, depths_(size_) {
    const std::vector<Index> step_of = inverse_of(pivots.columns);
    for (Index row = 0; row < size_; ++row) {
      for (const Index original : matrix.row(pivots.rows[row])) {
        const Index column = step_of[original];
        if (column < row) sides_[lower_side].own.add(column, row);
        if (column > row) sides_[upper_side].own.add(row, column);
      }
    }
  }

  std::optional<Supernodes> run(double most_entries, double most_total) && {
    for (Index pivot = 0; pivot < size_;) {
      open(pivot);
      while (++pivot < size_ && absorbs(pivot)) ++node_.width;
      close();
      // Every pair of the node's rows and columns is an entry still to come.
      const auto due = static_cast<double>(sides_[0].members.size() * sides_[1].members.size());
      if (result_.cost.entries + due > most_entries || result_.cost.total() > most_total) return {};
    }
    return std::move(result_);
  }

 private:
  struct Half {
    explicit Half(Index size) : own(size), sources(size), marks(size, none) {}

    Lists own;      ///< The matrix's entries beyond each pivot.
    Lists sources;  ///< The closed nodes whose indices each pivot inherits.
    std::vector<Index> marks;
    std::vector<Index> members;  ///< Of the open node, unsorted, with the pivots that it absorbed.
  };

  void gather(Index pivot) {
    for (const int side : {lower_side, upper_side}) {
      Half& half = sides_[side];
      const auto add = [&](Index index) {
        if (std::exchange(half.marks[index], node_.first) != node_.first) {
          half.members.push_back(index);
        }
      };
      half.sources.for_each(pivot, [&](Index source) {
        const std::span indices = result_.indices_of(result_.nodes[source].panels[side]);
        std::for_each(std::ranges::upper_bound(indices, pivot), indices.end(), add);
      });
      half.own.for_each(pivot, add);
    }
  }

  void open(Index pivot) {
    node_ = {.first = pivot, .width = 1, .panels = {}};
    padding_ = 0;
    for (Half& half : sides_) half.members.clear();
    gather(pivot);
  }

  bool absorbs(Index pivot) {
    auto& [lower, upper] = sides_;
    const auto rows = std::ssize(lower.members);
    const auto columns = std::ssize(upper.members);
    if (lower.marks[pivot] != node_.first || upper.marks[pivot] != node_.first ||
        node_.width == max_width || rows * columns <= max_light_products) {
      return false;
    }
    gather(pivot);
    const auto span = std::ssize(lower.members) + std::ssize(upper.members);
    padding_ += node_.width * (span - rows - columns);
    const auto entries = static_cast<double>((node_.width + 1) * (span - node_.width + 1));
    if (static_cast<double>(padding_) <= padding_allowance(node_.width) * entries) return true;
    lower.members.resize(rows);
    upper.members.resize(columns);
    return false;
  }

  void close() {
    Buffer<Index>& indices = result_.indices;
    for (const int side : {lower_side, upper_side}) {
      std::vector<Index>& members = sides_[side].members;
      std::erase_if(members, [&](Index index) { return index < node_.end(); });
      const auto unsorted = std::ranges::is_sorted_until(members);  // Most come from one source.
      std::sort(unsorted, members.end());
      std::ranges::inplace_merge(members, unsorted);
      const Index height = node_.block_rows(side) + static_cast<Index>(members.size());
      node_.panels[side] = {static_cast<Place>(result_.cost.entries),
                            static_cast<std::uint32_t>(indices.size()), height};
      for (Index row = 0; row < node_.block_rows(side); ++row) indices.push_back(node_.first + row);
      indices.insert(indices.end(), members.begin(), members.end());
      result_.cost.entries += static_cast<double>(height) * node_.width;
    }
    const std::vector<Index>& rows = sides_[lower_side].members;
    const std::vector<Index>& columns = sides_[upper_side].members;
    for (std::size_t left = 0; std::cmp_less(left, node_.width); ++left) {
      const auto flops =
          static_cast<double>((rows.size() + left) * ((2 * (columns.size() + left)) + 1));
      result_.cost.flops += flops;
      result_.cost.work += flops;
    }
    result_.cost.work += scatter_flops * static_cast<double>(rows.size() * columns.size());
    const Index depth = 1 + std::ranges::max(std::span(depths_).subspan(node_.first, node_.width));
    result_.cost.levels = std::max(result_.cost.levels, depth);
    for (const Half& half : sides_) {
      for (const Index later : half.members) depths_[later] = std::max(depths_[later], depth);
    }

    const auto shared = std::ranges::find_if(
        rows, [&](Index row) { return std::ranges::binary_search(columns, row); });
    const Index last_heir = shared == rows.end() ? size_ : *shared;
    for (const int side : {lower_side, upper_side}) {
      for (const Index heir : sides_[1 - side].members) {
        if (heir > last_heir) break;
        sides_[side].sources.add(heir, static_cast<Index>(result_.nodes.size()));
      }
    }
    result_.nodes.push_back(node_);
  }

  Index size_;
  std::array<Half, 2> sides_;
  std::vector<Index> depths_;  ///< The levels that each pivot waits for.
  Node node_;
  std::int64_t padding_ = 0;
  Supernodes result_;
};

}  // namespace

bool Node::is_light() const {
  return width == 1 && std::int64_t{panels[lower_side].height - 1} * panels[upper_side].height <=
                           max_light_products;
}

std::optional<Supernodes> find_supernodes(const Pattern& matrix, const Pivots& pivots,
                                          double most_entries, double most_total) {
  return Elimination(matrix, pivots).run(most_entries, most_total);
}

}  // namespace sktune::lu
