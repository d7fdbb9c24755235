#include "kernels/search/search_operation.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "kernels/opencl/crossing.h"
#include "kernels/search/check.h"
#include "sktune/error.h"

namespace sktune::search {
namespace {

/// The searches that a graph is tuned on, and the memory that they answer in.
struct Samples {
  explicit Samples(std::shared_ptr<Context> shared)
      : context(std::move(shared)), tree(std::size_t{2} * context->graph().vertices()) {
    const Graph& graph = context->graph();
    if (graph.vertices() == 0) return;
    Hardware& hardware = context->hardware();
    // In a directed graph most sources may lead nowhere, but the hub seldom does.
    sources = spread_sources(graph, sample_count - 1, 0);
    sources.push_back(graph.hub());
    const Searcher searcher(context, Rule::usual(graph, hardware, Side::cpu));
    Journey journey;
    journey.ticks.resize(Classes(graph.edges()).count());
    std::int64_t frontiers = 0;
    for (const Index source : sources) {
      searcher.attempt(source, {tree}, journey);
      if (find_flaw(graph, source, tree, hardware.team)) {
        throw Error(Code::internal, "TUNING_FAILED", "a sample search gave a wrong answer");
      }
      depths.emplace_back(tree.begin(), tree.begin() + graph.vertices());
      frontiers += journey.frontier.depth;
    }
    for (std::size_t index = 0; index < journey.ticks.size(); ++index) {
      if (journey.ticks[index] > 0) met |= ClassSet{1} << index;
    }
    // On long thin graphs a GPU has no chance, and it would take minutes to show that.
    suits_gpu = hardware.gpu && frontiers < sample_count * std::max(graph.edges() / 256, 4096);
    if (!suits_gpu) return;
    try {
      resident = context->resident();
      device_tree = hardware.gpu->allocate(std::span(tree).size_bytes());
      pin = hardware.gpu->pin(bytes());
    } catch (const Error&) {
      suits_gpu = false;
    }
  }

  [[nodiscard]] std::span<std::byte> bytes() { return std::as_writable_bytes(std::span(tree)); }
  [[nodiscard]] Tree at(Location location) {
    return {tree, location == Location::device ? &device_tree : nullptr};
  }

  std::shared_ptr<Context> context;
  std::vector<Index> sources;
  std::vector<Buffer<Index>> depths;
  Buffer<Index> tree;
  ClassSet met = 0;
  bool suits_gpu = false;
  std::shared_ptr<const DeviceGraph> resident;  ///< Held, so that trials don't upload it again.
  DeviceBuffer device_tree;
  std::shared_ptr<void> pin;
};

/// A change of device for classes that no sample meets would race for free, and then cost other
/// sources a hand-over.
void refuse_untried_handovers(const Plan& plan, ClassSet met) {
  ClassSet run = 0;
  for (auto segment = plan.begin(); segment != plan.end(); ++segment) {
    for (Index index = segment->levels.first; index < segment->levels.end; ++index) {
      run |= ClassSet{1} << index;
    }
    const auto next = std::next(segment);
    if (next != plan.end() && next->choice.side() == segment->choice.side()) continue;
    if (met != 0 && (std::exchange(run, 0) & met) == 0) refuse_plan("no sample tries a hand-over");
  }
}

class SearchTrial : public Trial {
 public:
  SearchTrial(Samples& samples, const Plan& plan)
      : samples_(samples),
        context_(*samples.context),
        searcher_(samples.context, Rule::of(plan, context_.graph(), context_.hardware())) {}

  bool matches(Location location) override {
    // Each search overwrites another source's answer, which is as good as poison.
    for (std::size_t sample = 0; sample < samples_.sources.size(); ++sample) {
      const Index source = samples_.sources[sample];
      searcher_.attempt(source, samples_.at(location), journey_);
      if (location == Location::device) {
        Queue queue = context_.hardware().gpu->take_queue();
        queue.read(samples_.device_tree, 0, samples_.bytes());
        static_cast<void>(queue.wait());
      }
      if (find_flaw(context_.graph(), source, samples_.tree, context_.hardware().team,
                    samples_.depths[sample])) {
        return false;
      }
    }
    return true;
  }

  void run(Location location) override {
    for (const Index source : samples_.sources) {
      searcher_.attempt(source, samples_.at(location), journey_);
    }
  }

  std::vector<double> trace() override {
    journey_.ticks.assign(Classes(context_.graph().edges()).count(), 0);
    run(home_of(searcher_.rule()[0].choice.side()));
    std::vector<double> ends = std::exchange(journey_.ticks, {});
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    return ends.back() > 0 ? ends : std::vector<double>();
  }

 private:
  Samples& samples_;
  Context& context_;
  Searcher searcher_;
  Journey journey_;
};

class SearchProblem : public Problem {
 public:
  explicit SearchProblem(std::shared_ptr<Context> context) : samples_(std::move(context)) {}

  [[nodiscard]] std::vector<SearchSpace> spaces() const override {
    auto spaces = spaces_for(samples_.context->graph(), samples_.context->hardware());
    std::erase_if(spaces, [&](const SearchSpace& space) {
      return !samples_.suits_gpu && space.variant.starts_with("gpu.");
    });
    return spaces;
  }

  [[nodiscard]] Choice in_level_order(Choice choice) const override { return choice; }

  std::unique_ptr<Trial> prepare(const Plan& plan) override {
    refuse_untried_handovers(plan, samples_.met);
    return std::make_unique<SearchTrial>(samples_, plan);
  }

  /// There are too few classes for the tuner to group them.
  std::unique_ptr<Trial> prepare_trace(const Choice& choice, Index /*group_size*/) override {
    return prepare({{{0, Classes(samples_.context->graph().edges()).count()}, choice}});
  }

  /// A hand-over copies the whole tree, whatever the frontier, and each sample pays for it.
  Crossing measure_crossing() override {
    const Crossing one = sktune::measure_crossing(*samples_.context->hardware().gpu,
                                                  samples_.bytes(), samples_.device_tree);
    return {.launch_seconds = sample_count * one.launch_seconds,
            .handover_seconds = sample_count * (one.handover_seconds + one.row_seconds)};
  }

 private:
  Samples samples_;
};

}  // namespace

std::vector<Index> spread_sources(const Graph& graph, int count, int seed) {
  std::vector<Index> sources;
  // Multiples of the golden ratio fall evenly, and in step with no grid.
  constexpr int most_tries = 1024;
  for (int tries = 0; std::ssize(sources) < count; ++tries) {
    const double turns = (tries * std::numbers::phi) + ((seed + 1) * std::numbers::sqrt2);
    const auto vertex = static_cast<Index>((turns - std::floor(turns)) * graph.vertices());
    if (graph.degree(vertex) > 0 || tries > most_tries * count) sources.push_back(vertex);
  }
  return sources;
}

SearchOperation::SearchOperation(std::shared_ptr<Context> context) : context_(std::move(context)) {
  const Graph& graph = context_->graph();
  const Classes classes(graph.edges());
  for (int index = 0; index < classes.count(); ++index) {
    const std::int64_t edges = classes.least_edges(index);
    const std::int64_t vertices = edges * graph.vertices() / std::max(graph.edges(), 1);
    levels_.push_back(
        {static_cast<Index>(std::max<std::int64_t>(vertices, 1)), static_cast<Index>(edges)});
  }
}

// Whether the GPU pays depends on the graph's depth, which only a search can tell.
Plan SearchOperation::estimate(Index /*columns*/) const {
  return Rule::usual(context_->graph(), context_->hardware(), Side::cpu).to_plan();
}

Plan SearchOperation::reference() const {
  return Rule::reference(context_->graph()).to_plan();
}

std::shared_ptr<const Schedule> SearchOperation::schedule(const Plan& plan) const {
  return std::make_shared<Searcher>(context_,
                                    Rule::of(plan, context_->graph(), context_->hardware()));
}

std::unique_ptr<Problem> SearchOperation::problem(Index /*columns*/) const {
  return std::make_unique<SearchProblem>(context_);
}

}  // namespace sktune::search
