#include "kernels/lu/ordering.h"

#include <amd.h>
#include <btf.h>
#include <colamd.h>
#include <cs.h>
#include <metis.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <new>
#include <numeric>

namespace sktune::lu {
namespace {

using Order = std::vector<Index>;

/// Below so many flops for each entry of the matrix, dissection takes longer than it can save.
constexpr double least_flops_to_dissect = 100;
constexpr double least_wait_share = 0.2;

Order identity(Index size) {
  Order order(size);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

/// Row k is the matrix's row `rows[k]`, with those of its entries for which `keeps(k, column)`.
template <class Keeps>
Pattern select(const Pattern& matrix, std::span<const Index> rows, const Keeps& keeps) {
  Pattern result{.rows = matrix.rows, .columns = matrix.rows, .column_indices = {}};
  for (Index row = 0; row < matrix.rows; ++row) {
    std::ranges::copy_if(matrix.row(rows[row]), std::back_inserter(result.column_indices),
                         [&](Index column) { return keeps(row, column); });
    result.row_offsets.push_back(static_cast<Index>(result.column_indices.size()));
  }
  return result;
}

/// The pattern of A + A', without its diagonal.
Pattern graph_of(const Pattern& matrix) {
  const Pattern mirror = transpose(matrix).pattern;
  Pattern graph{.rows = matrix.rows, .columns = matrix.rows, .column_indices = {}};
  Buffer<Index>& edges = graph.column_indices;
  edges.reserve(1);  // The libraries refuse a null pointer, even to nothing.
  for (Index row = 0; row < matrix.rows; ++row) {
    std::ranges::set_union(matrix.row(row), mirror.row(row), std::back_inserter(edges));
    edges.erase(std::remove(edges.begin() + graph.entries(), edges.end(), row), edges.end());
    graph.row_offsets.push_back(static_cast<Index>(edges.size()));
  }
  return graph;
}

Order reverse_cuthill_mckee(const Pattern& graph) {
  const auto degree = [&](Index vertex) { return graph.row(vertex).size(); };
  Order order;
  std::vector<int> visits(graph.rows);
  for (Index seed = 0; seed < graph.rows; ++seed) {
    if (visits[seed] != 0) continue;
    // Each search starts where the last one ended, and so nearer to the graph's rim.
    const std::size_t first = order.size();
    for (int visit = 1; visit <= 3; ++visit) {
      const Index start = visit == 1 ? seed : order.back();
      order.resize(first);
      order.push_back(start);
      visits[start] = visit;
      for (std::size_t next = first; next < order.size(); ++next) {
        const auto known = std::ssize(order);
        for (const Index neighbour : graph.row(order[next])) {
          if (std::exchange(visits[neighbour], visit) != visit) order.push_back(neighbour);
        }
        std::ranges::sort(order.begin() + known, order.end(), {}, degree);
      }
    }
  }
  std::ranges::reverse(order);
  return order;
}

Order minimum_degree(const Pattern& graph) {
  Order order(graph.rows);
  if (amd_order(graph.rows, graph.row_offsets.data(), graph.column_indices.data(), order.data(),
                nullptr, nullptr) < AMD_OK) {
    throw std::bad_alloc();
  }
  return order;
}

Order column_minimum_degree(const Pattern& matrix) {
  Pattern columns = transpose(matrix).pattern;
  columns.column_indices.resize(colamd_recommended(matrix.entries(), matrix.rows, matrix.rows));
  std::array<int, COLAMD_STATS> statistics{};
  if (colamd(matrix.rows, matrix.rows, static_cast<int>(columns.column_indices.size()),
             columns.column_indices.data(), columns.row_offsets.data(), nullptr,
             statistics.data()) == 0) {
    throw std::bad_alloc();
  }
  return {columns.row_offsets.begin(), columns.row_offsets.end() - 1};
}

Order nested_dissection(Pattern graph, const Checkpoint& checkpoint) {
  Order order = identity(graph.rows);
  Order inverse(graph.rows);
  // METIS keeps its random numbers and its signal handlers in globals.
  static std::timed_mutex mutex;
  const auto lock = lock_or_stop(mutex, checkpoint);
  if (graph.entries() > 0 &&
      METIS_NodeND(&graph.rows, graph.row_offsets.data(), graph.column_indices.data(), nullptr,
                   nullptr, order.data(), inverse.data()) != METIS_OK) {
    throw std::bad_alloc();
  }
  return order;
}

/// The same elimination, with each subtree of its tree in one piece. That makes supernodes
/// adjacent.
Order in_postorder(const Pattern& graph, const Order& order) {
  const Order step_of = inverse_of(order);
  Pattern steps = select(graph, order, [&](Index step, Index to) { return step_of[to] < step; });
  for (Index& vertex : steps.column_indices) vertex = step_of[vertex];
  const cs_di upper{steps.entries(),
                    steps.rows,
                    steps.rows,
                    steps.row_offsets.data(),
                    steps.column_indices.data(),
                    nullptr,
                    -1};
  using Owned = std::unique_ptr<int, decltype(&cs_di_free)>;
  const Owned parents(cs_di_etree(&upper, 0), cs_di_free);
  const Owned visits(cs_di_post(parents.get(), steps.rows), cs_di_free);
  if (!visits) throw std::bad_alloc();
  Order result(order.size());
  for (Index step = 0; step < steps.rows; ++step) result[step] = order[visits.get()[step]];
  return result;
}

Order order_by(Ordering ordering, const Pattern& matrix, const Checkpoint& checkpoint) {
  if (ordering == Ordering::natural) return identity(matrix.rows);
  const Pattern graph = graph_of(matrix);
  checkpoint();
  if (ordering == Ordering::rcm) return reverse_cuthill_mckee(graph);
  if (ordering == Ordering::colamd) return in_postorder(graph, column_minimum_degree(matrix));
  return in_postorder(graph, ordering == Ordering::amd ? minimum_degree(graph)
                                                       : nested_dissection(graph, checkpoint));
}

/// Each row's diagonal block in a block triangular form; empty if there is only one.
std::vector<Index> blocks_of(Pattern matrix) {
  Order order(matrix.rows);
  std::vector<Index> starts(matrix.rows + 1);
  std::vector<Index> work(std::size_t{4} * matrix.rows);
  const Index count =
      btf_strongcomp(matrix.rows, matrix.row_offsets.data(), matrix.column_indices.data(), nullptr,
                     order.data(), starts.data(), work.data());
  if (count == 1) return {};
  std::vector<Index> blocks(matrix.rows);
  for (Index block = 0; block < count; ++block) {
    // BTF has read rows as columns. Reversed, the form is upper, so pivots stay within blocks.
    for (Index step = starts[block]; step < starts[block + 1]; ++step) {
      blocks[order[step]] = count - 1 - block;
    }
  }
  return blocks;
}

}  // namespace

Proposal propose_pivots(const Pattern& matrix, std::span<const Index> matching, Ordering ordering,
                        const Budget& budget, const Checkpoint& checkpoint) {
  if (matrix.rows == 0) return {};
  const Pattern matched = select(matrix, matching, [](Index, Index) { return true; });
  Proposal best;
  best.cost.work = std::numeric_limits<double>::infinity();
  // With `blocks`, each diagonal block is ordered on its own. Says whether this is the best so far.
  const auto consider = [&](Ordering tried, std::span<const Index> blocks) {
    const auto is_within = [&](Index row, Index column) { return blocks[row] == blocks[column]; };
    Order columns =
        order_by(tried, blocks.empty() ? matched : select(matrix, matching, is_within), checkpoint);
    checkpoint();
    if (!blocks.empty()) {
      std::ranges::stable_sort(columns, {}, [&](Index column) { return blocks[column]; });
    }
    Pivots pivots{columns, std::move(columns)};
    for (Index& row : pivots.rows) row = matching[row];
    const auto found = find_supernodes(matrix, pivots, budget.entries(), best.cost.total());
    if (found) best = {tried, std::move(pivots), found->cost};
    return found.has_value();
  };

  consider(ordering == Ordering::automatic ? Ordering::amd : ordering, {});
  if (ordering == Ordering::automatic) {
    // U fills in above the blocks, so they are not always a gain.
    std::vector<Index> blocks = blocks_of(matched);
    // A refusal should not wait for orderings that differ little from one past the budget.
    const bool is_mostly_one =
        !blocks.empty() &&
        std::ranges::count(blocks, blocks[blocks.size() / 2]) > matrix.rows * 0.9;
    if (best.pivots.rows.empty() && is_mostly_one) blocks.clear();
    if (!blocks.empty() && !consider(Ordering::amd, blocks)) blocks.clear();
    if (!best.pivots.rows.empty() && matched != transpose(matched).pattern)
      consider(Ordering::colamd, blocks);
    // Minimum degree eats a long, thin network from its ends, and dissection cuts that chain.
    const bool is_chain = best.cost.waits() > least_wait_share * best.cost.work;
    if (best.cost.flops > least_flops_to_dissect * matrix.entries() || is_chain ||
        best.pivots.rows.empty()) {
      consider(Ordering::metis, blocks);
    }
  }
  if (best.pivots.rows.empty()) budget.refuse();
  return best;
}

}  // namespace sktune::lu
