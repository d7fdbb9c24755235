// Runs a rule: one search, handed between variants and devices as its frontiers change.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "kernels/search/gpu/variants.h"
#include "sktune/search.h"

namespace sktune::search {

/// A graph on some hardware, with what all rules on it share. Thread-safe.
class Context {
 public:
  Context(std::shared_ptr<const Graph> graph, Hardware& hardware)
      : graph_(std::move(graph)), hardware_(&hardware) {}

  [[nodiscard]] const Graph& graph() const { return *graph_; }
  [[nodiscard]] Hardware& hardware() const { return *hardware_; }

  /// It stays on the device for as long as anyone holds it.
  [[nodiscard]] std::shared_ptr<DeviceGraph> resident();

  /// Searches at the same time each get their own.
  [[nodiscard]] std::unique_ptr<HostState> borrow_state();
  void give_back(std::unique_ptr<HostState> state);

 private:
  std::shared_ptr<const Graph> graph_;
  Hardware* hardware_;
  std::mutex resident_mutex_;
  std::weak_ptr<DeviceGraph> resident_;
  std::mutex spare_mutex_;
  std::unique_ptr<HostState> spare_;
};

/// Where an answer goes: each vertex's depth, and then each one's parent. Both are -1 where it is
/// unreached, and the source is its own parent.
struct Tree {
  /// No index that is read from here is followed, so another process may rewrite it.
  std::span<Index> host;
  /// If there is one, the answer is left here, and `host` is only scratch for the CPU's variants.
  const DeviceBuffer* device = nullptr;
};

/// Immutable, and safe to run from several threads.
class Searcher : public Schedule {
 public:
  /// Throws DEVICE_FAULT if the rule needs a GPU that can't take the graph.
  Searcher(std::shared_ptr<Context> context, Rule rule);

  [[nodiscard]] const Rule& rule() const { return rule_; }

  /// `journey` is overwritten but for its `ticks`, and names variants only while this lives.
  /// Throws DEVICE_FAULT.
  void attempt(Index source, const Tree& tree, Journey& journey) const;
  /// Likewise, but if the device fails it returns false, with the serial reference's answer.
  bool search(Index source, std::span<Index> tree, Journey& journey) const;

  [[nodiscard]] SearchReport report(Journey journey) const;

  /// Throws WRONG_HANDLE: a search takes no values.
  [[nodiscard]] std::unique_ptr<Runner> bind(
      std::shared_ptr<const ValueArray> values) const override;

 private:
  /// Returns the side that it ended on.
  Side follow(const Graph& graph, const Rule& first_rule, Index source, const Tree& tree,
              HostState& state, Journey& journey) const;

  std::shared_ptr<Context> context_;
  Rule rule_;
  Rule cpu_rule_;  ///< For a search that has changed sides too often.
  Rule reference_;
  std::shared_ptr<const DeviceGraph> resident_;
  const Tiling* tiling_ = nullptr;
  Team* helpers_ = nullptr;
};

}  // namespace sktune::search
