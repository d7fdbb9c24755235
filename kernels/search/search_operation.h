// Breadth-first search, as the tuner and the engine see it.
#pragma once

#include "kernels/search/searcher.h"

namespace sktune::search {

/// Raise it whenever a variant's settings, the classes or the usual rule change their meaning:
/// stored plans of other versions are left unused.
inline constexpr int kernel_version = 1;

/// The tuner's times are those of so many searches together.
inline constexpr int sample_count = 4;

/// `count` vertices with edges, spread over the graph, and the same on every machine. Each `seed`
/// gives others.
std::vector<Index> spread_sources(const Graph& graph, int count, int seed);

/// Its levels are `Classes`, and its schedules are `Searcher`s.
class SearchOperation : public Operation {
 public:
  explicit SearchOperation(std::shared_ptr<Context> context);

  /// A class's entries are the fewest edges that its frontiers have, and its rows as many vertices
  /// of the mean degree.
  [[nodiscard]] std::span<const LevelSize> levels() const override { return levels_; }
  [[nodiscard]] LevelSize size() const override {
    return {context_->graph().vertices(), static_cast<Index>(context_->graph().edges())};
  }
  [[nodiscard]] Plan estimate(Index columns) const override;
  [[nodiscard]] Plan reference() const override;
  [[nodiscard]] std::shared_ptr<const Schedule> schedule(const Plan& plan) const override;
  [[nodiscard]] std::unique_ptr<Problem> problem(Index columns) const override;

 private:
  std::shared_ptr<Context> context_;
  std::vector<LevelSize> levels_;
};

}  // namespace sktune::search
