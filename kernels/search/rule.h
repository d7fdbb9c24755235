// The variants of a search, and which of them expands which frontiers.
#pragma once

#include <string>
#include <vector>

#include "kernels/hardware.h"
#include "kernels/operation.h"
#include "kernels/search/frontier.h"
#include "kernels/search/graph.h"

namespace sktune::search {

/// The setting `links` of the CPU's variants: how a push goes through a frontier's edges.
/// `tiled` is `packed` on the graph's `Tiling`, and holds for all of a rule that is only on the
/// CPU.
enum class Links : std::uint8_t { plain, chained, batched, packed, tiled };

/// The variants that this hardware can run, with their parameters.
std::vector<SearchSpace> spaces_for(const Graph& graph, const Hardware& hardware);

/// A choice for each class of frontier.
class Rule {
 public:
  struct Clause {
    Choice choice;
    ClassSet classes = 0;
  };

  /// Takes the choices as they are.
  explicit Rule(const std::vector<Choice>& by_class);

  /// The plain serial queue throughout.
  static Rule reference(const Graph& graph);
  /// What is likeliest to win on one side, without any measuring.
  static Rule usual(const Graph& graph, const Hardware& hardware, Side side);
  /// A variant declines the classes in which it would be hopeless, and the usual variant of its
  /// side takes them. So every plan is a fair one, and the tuner can afford to time each variant on
  /// all classes. Throws BAD_PLAN if a variant or a setting is unknown here.
  static Rule of(const Plan& plan, const Graph& graph, const Hardware& hardware);

  [[nodiscard]] const std::vector<Clause>& clauses() const { return clauses_; }
  [[nodiscard]] const Clause& operator[](int index) const { return clauses_[places_[index]]; }
  [[nodiscard]] bool uses(Side side) const;

  [[nodiscard]] Plan to_plan() const;
  /// For people, a line a segment: "opening, 1024 to 65535 edges: gpu.edges groups=8".
  [[nodiscard]] std::string describe(const Classes& classes) const;

 private:
  std::vector<Clause> clauses_;
  std::vector<std::size_t> places_;  ///< Of each class's clause.
};

}  // namespace sktune::search
