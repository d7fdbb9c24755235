// The part of a search that runs on the GPU.
#pragma once

#include <array>
#include <span>

#include "kernels/search/cpu/variants.h"

namespace sktune::search {

/// A graph on the device, with its kernels and one search's memory, which goes with the queue.
struct DeviceGraph {
  DeviceGraph(const Graph& graph, Device& device, Team& team);

  Device* device;
  Index group_items;
  struct Kernels {
    const Kernel *begin, *worklist, *rank, *edges, *local, *pull;
  } kernels;
  DeviceBuffer offsets, targets;                               ///< `Graph::outgoing`
  DeviceBuffer source_offsets, sources, likeliest, has_edges;  ///< `Graph::incoming`
  DeviceBuffer control, queue, bitmaps, ranked, tree;
};

/// A stretch of one search. It holds the device's queue for as long as it lives.
class DeviceStint {
 public:
  /// It writes to `tree`, and keeps `journey` up to date.
  DeviceStint(const Graph& graph, const DeviceGraph& resident, const DeviceBuffer& tree,
              Journey& journey);

  static std::size_t control_bytes();

  void begin(Index source);
  /// Takes over from the CPU.
  void resume(const HostState& state, std::span<const Index> tree);

  /// Expands frontiers for as long as the rule gives them to the GPU.
  void expand(const Rule& rule);

  /// Hands over to the CPU, or with no `state` only the answer.
  void hand_back(HostState* state, std::span<Index> tree);

 private:
  /// These mirror frontier.cl.
  struct State {
    std::uint64_t ranked = 0;
    Frontier frontier;  ///< But its `unreached_edges` include its own.
    Index head = 0;
    Index bitmap = 0;
  };
  struct Control;

  template <class... Arguments>
  void launch(const Kernel* kernel, std::int64_t groups, std::int64_t items, ClassSet classes,
              const Arguments&... arguments);
  void launch_clause(const Rule::Clause& clause);
  void launch_ahead(const Rule& rule, int repeats);
  /// Waits for the launches, and returns how many frontiers had one of their own.
  int catch_up(const Rule& rule);

  const Graph& graph_;
  const DeviceGraph& resident_;
  const DeviceBuffer& tree_;
  Journey& journey_;
  Classes classes_;
  std::array<State, 2> states_;  ///< The latest that the host knows, and a cleared one.
  std::uint32_t slot_ = 0;
  Queue queue_;  ///< Last, so that its copies end before what they read is gone.
};

}  // namespace sktune::search
