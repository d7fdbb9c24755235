// Small subtrees come first, each within one task. The nodes above them follow level by level, but
// no barrier parts the levels: a tile takes its updates oldest first, and waits only when it comes
// to one whose level is unfinished. So the dense end overlaps its pivots with its products.
#include <algorithm>
#include <numeric>

#include "kernels/lu/cpu/program.h"

namespace sktune::lu {
namespace {

std::int64_t work_of(const Structure& structure, Index node) {
  constexpr std::int64_t dense_speedup = 16;
  constexpr std::int64_t call_work = 32;
  const NodeWork& work = structure.work[node];
  const std::int64_t width = structure.nodes[node].width;
  std::int64_t total = 0;
  for (Index tile = work.first_tile; tile < work.end_tile; ++tile) {
    total += std::ssize(structure.products.of(tile)) + (work.is_scalar ? 0 : call_work) +
             (structure.tiles[tile].rows * width * (2 + (width / dense_speedup)));
    for (const Update& update : structure.updates.of(tile)) {
      total += call_work + (std::int64_t{update.rows} * update.columns *
                            (dense_speedup + update.depth) / dense_speedup);
    }
  }
  return total;
}

class Compiler {
 public:
  Compiler(const Structure& structure, LevelRange levels, const Grain& grain)
      : structure_(structure),
        levels_(levels),
        grain_(grain),
        is_top_(structure.nodes.size()),
        tasks_through_(levels.end) {}

  Program run() && {
    add_subtrees();
    for (Index level = levels_.first; level < levels_.end;) {
      const Index first = level;
      level = add_thin_levels(first);
      if (level == first) add_top_nodes(level++);
      std::fill(&tasks_through_[first], tasks_through_.data() + level, program_.task_count());
    }
    return std::move(program_);
  }

 private:
  [[nodiscard]] bool is_due(Index node) const {
    return levels_.contains(structure_.work[node].level);
  }

  /// Cuts the nodes into runs that need nothing from each other. A node that would join too many
  /// runs goes to the top, as does all that may depend on it.
  void add_subtrees() {
    const auto count = static_cast<Index>(structure_.nodes.size());
    std::vector<Index> starts;
    std::vector<std::int64_t> work_before(count + 1);
    std::vector<char> follows_top(structure_.size());
    for (Index index = 0; index < count; ++index) {
      const Node& node = structure_.nodes[index];
      work_before[index + 1] = work_before[index];
      starts.push_back(index);
      if (!is_due(index)) continue;
      const auto kept = std::ranges::upper_bound(starts, structure_.work[index].oldest_source);
      const std::int64_t work = work_of(structure_, index);
      const auto pivots = std::span(follows_top).subspan(node.first, node.width);
      is_top_[index] = std::ranges::count(pivots, 1) != 0 ||
                       work_before[index] + work - work_before[kept[-1]] > grain_.subtree_work;
      if (is_top_[index]) {
        for (const Panel& panel : node.panels) {
          for (const Index pivot : structure_.indices_of(panel)) follows_top[pivot] = 1;
        }
      } else {
        work_before[index + 1] += work;
        starts.erase(kept, starts.end());
      }
    }
    starts.push_back(count);

    std::vector<Index> nodes;
    for (std::size_t run = 1, first = 0; run < starts.size(); ++run) {
      for (Index node = starts[run - 1]; node < starts[run]; ++node) {
        if (is_due(node) && !is_top_[node]) nodes.push_back(node);
      }
      if (run + 1 == starts.size() ||
          work_before[starts[run + 1]] - work_before[starts[first]] > grain_.subtree_work) {
        add_task(nodes, false);
        first = run;
      }
    }
  }

  /// Levels too small to share go into one task, since each change of thread costs cache misses.
  /// Returns the first level that is left. Without subtrees, levels stay apart to be timed.
  Index add_thin_levels(Index first) {
    std::vector<Index> nodes;
    Index level = first;
    for (std::int64_t total = 0; level < levels_.end && total < grain_.subtree_work; ++level) {
      const std::size_t known = nodes.size();
      std::int64_t work = 0;
      for (const Index node : structure_.nodes_at(level)) {
        if (!is_top_[node]) continue;
        nodes.push_back(node);
        work += work_of(structure_, node);
      }
      if (work > grain_.task_work) {
        nodes.resize(known);
        break;
      }
      total += work;
    }
    if (grain_.is_shared && !nodes.empty()) add(Action::await, 0, program_.task_count());
    std::ranges::sort(nodes);
    add_task(nodes, false);
    return level;
  }

  void add_top_nodes(Index level) {
    std::vector<Index> small;
    std::int64_t small_work = 0;
    for (const Index node : structure_.nodes_at(level)) {
      if (!is_top_[node]) continue;
      const NodeWork& parts = structure_.work[node];
      const std::int64_t work = work_of(structure_, node);
      if (work > grain_.task_work && !parts.is_scalar) {
        const std::uint32_t block_task = program_.task_count();
        for (Index tile = parts.first_tile; tile < parts.end_tile; ++tile) {
          add_tile(tile, grain_.is_shared);
          if (grain_.is_shared && tile != parts.first_tile) {
            program_.steps.insert(program_.steps.end() - 1,
                                  {Action::await, block_task, block_task + 1});
          }
          end_task(level);
        }
        continue;
      }
      small.push_back(node);
      if ((small_work += work) < grain_.task_work) continue;
      add_task(small, grain_.is_shared);
      small_work = 0;
    }
    add_task(small, grain_.is_shared);
  }

  /// Takes the nodes, which are ascending, and leaves the list empty.
  void add_task(std::vector<Index>& nodes, bool waits) {
    if (nodes.empty()) return;
    const auto level_of = [&](Index node) { return structure_.work[node].level; };
    add_loads(nodes);
    std::ranges::stable_sort(nodes, {}, level_of);
    for (auto first = nodes.begin(); first != nodes.end();) {
      const auto end = std::ranges::upper_bound(first, nodes.end(), level_of(*first), {}, level_of);
      const auto tiled = std::stable_partition(
          first, end, [&](Index node) { return structure_.work[node].is_scalar; });
      if (waits && first != tiled) await(level_of(*first) - 1);
      add_scalar_nodes({first, tiled});
      for (const Index node : std::span(tiled, end)) {
        const NodeWork& work = structure_.work[node];
        for (Index tile = work.first_tile; tile < work.end_tile; ++tile) add_tile(tile, waits);
      }
      first = end;
    }
    end_task(level_of(nodes.back()));
    nodes.clear();
  }

  void add_loads(std::span<const Index> nodes) {
    const std::size_t first = program_.loads.size();
    for (const Index node : nodes) {
      if (!structure_.work[node].is_scalar) continue;
      const Index tile = structure_.work[node].first_tile;
      const Place base = structure_.nodes[node].pivot_place(0);
      add(Action::clear, base, base + structure_.tiles[tile].rows);
      for (const Load& load : structure_.loads.of(tile)) {
        program_.loads.push_back({base + load.target, load.input});
      }
    }
    add(Action::load, first, program_.loads.size());
  }

  void add_scalar_nodes(std::span<const Index> nodes) {
    const std::size_t products = program_.products.size();
    const std::size_t pivots = program_.pivots.size();
    const std::size_t divisions = program_.divisions.size();
    for (const Index node : nodes) {
      const Panel& panel = structure_.nodes[node].panels[lower_side];
      const Place base = panel.first_place;
      for (const Product& product : structure_.products.of(structure_.work[node].first_tile)) {
        program_.products.push_back({base + product.target, product.left, product.right});
      }
      program_.pivots.push_back(base);
      for (Index row = 1; row < panel.height; ++row)
        program_.divisions.push_back({base + row, base});
    }
    add(Action::multiply, products, program_.products.size());
    add(Action::boost, pivots, program_.pivots.size());
    add(Action::divide, divisions, program_.divisions.size());
  }

  void add_tile(Index tile, bool waits) {
    if (waits) await(structure_.tiles[tile].product_level);
    add(Action::begin_tile, tile, tile + 1);
    for (auto update = structure_.updates.offsets[tile];
         update < structure_.updates.offsets[tile + 1]; ++update) {
      if (waits) await(structure_.updates.items[update].level);
      add(Action::update_tile, update, update + 1);
    }
    add(Action::finish_tile, tile, tile + 1);
  }

  void await(Index level) {
    if (level < 0 || tasks_through_[level] <= awaited_) return;
    awaited_ = tasks_through_[level];
    program_.steps.push_back({Action::await, 0, awaited_});
  }

  /// Extends the task's last step where it can.
  void add(Action action, std::size_t first, std::size_t end) {
    if (first == end) return;
    std::vector<Step>& steps = program_.steps;
    if (steps.size() == program_.task_offsets.back() || steps.back().action != action ||
        steps.back().end != first) {
      steps.push_back({action, static_cast<std::uint32_t>(first), 0});
    }
    steps.back().end = end;
  }

  void end_task(Index level) {
    program_.task_offsets.push_back(program_.steps.size());
    program_.task_levels.push_back(level);
    awaited_ = 0;
  }

  const Structure& structure_;
  LevelRange levels_;
  Grain grain_;
  std::vector<bool> is_top_;
  std::vector<std::uint32_t> tasks_through_;  ///< How many tasks it takes to finish each level.
  std::uint32_t awaited_ = 0;
  Program program_;
};

}  // namespace

Program compile(const Structure& structure, LevelRange levels, const Grain& grain) {
  return Compiler(structure, levels, grain).run();
}

std::int64_t total_work(const Structure& structure) {
  std::int64_t total = 0;
  for (Index node = 0; node < std::ssize(structure.nodes); ++node)
    total += work_of(structure, node);
  return total;
}

}  // namespace sktune::lu
