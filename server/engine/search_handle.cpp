#include "server/engine/search_handle.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "kernels/search/check.h"
#include "kernels/search/search_operation.h"
#include "kernels/stopwatch.h"
#include "matrix/fingerprint.h"
#include "server/engine/checks.h"
#include "server/engine/plan_run.h"
#include "tuner/tuner.h"

namespace sktune {
namespace {

/// A graph with its one plan, shared by every handle on it.
struct SharedGraph {
  SharedGraph(Services& services, Pattern pattern, const std::string& name, bool undirected)
      : summary(summary_of(pattern, name, "bfs", Precision::f64)),
        graph(std::make_shared<search::Graph>(std::move(pattern), undirected,
                                              services.hardware.team)) {
    const auto operation = std::make_shared<search::SearchOperation>(
        std::make_shared<search::Context>(graph, services.hardware));
    summary.levels = summarize(operation->levels());
    slot = std::make_shared<PlanSlot>(
        services, PlanSlot::Recipe{operation,
                                   services.key_of(summary, undirected ? "undirected" : "directed",
                                                   search::kernel_version),
                                   operation->size()});
  }

  MatrixSummary summary;
  std::shared_ptr<const search::Graph> graph;
  std::shared_ptr<PlanSlot> slot;
};

const search::Searcher& searcher_of(const ActivePlan& plan) {
  return static_cast<const search::Searcher&>(*plan.schedule);
}

void check_search_use(const Use& use) {
  check_use(use);
  if (!use.transposed) return;
  throw Error(Code::invalid_argument, "BAD_OPTION",
              "a search follows edges forwards; to go against them, send the transpose");
}

class SearchHandle : public Handle {
 public:
  SearchHandle(Services& services, std::shared_ptr<const SharedGraph> shared, bool keep_plan)
      : services_(&services), shared_(std::move(shared)), plans_(keep_plan) {}

  [[nodiscard]] const MatrixSummary& summary() const override { return shared_->summary; }

  RunResult run(const RunRequest& request) override {
    const std::vector<Index> sources = sources_of(request);
    const auto tree_of = [&](std::size_t place) {
      const std::size_t length = 2 * summary().rows;
      return std::span(reinterpret_cast<Index*>(request.x.data()) + (place * length), length);
    };
    const Runs runs = sources.size() > 1 ? Runs::often : Runs::perhaps_once;
    const PlanRun run(Binding(*shared_->slot, plans_, runs), 1);
    search::Journey journey;
    RunResult result;
    for (std::size_t place = 0; place < sources.size(); ++place) {
      const auto search = [&](const search::Searcher& searcher) {
        return searcher.search(sources[place], tree_of(place), journey);
      };
      const auto admission = services_->pacer.admit_solve();
      result.run_seconds += seconds_of([&] { run.follow<search::Searcher>(search); });
      if (request.verify) verify(sources[place], tree_of(place));
    }
    result.search = searcher_of(run.plan()).report(std::move(journey));
    result.plan = run.conclude();
    return result;
  }

  void update_values(ValueArray /*values*/) override { refuse_values(); }
  void update_values(MatrixInput /*matrix*/) override { refuse_values(); }

  PlanReport tune(const TuneRequest& request, const ProgressCallback& progress) override {
    check_search_use(request.use);
    shared_->slot->tune(request.effort, request.force, progress);
    return report(request.use);
  }

  PlanReport report(const Use& use) override {
    check_search_use(use);
    const auto plan = plans_.to_report(*shared_->slot);
    PlanReport report = shared_->slot->report(*plan);
    report.plan = searcher_of(*plan).rule().describe(search::Classes(shared_->graph->edges()));
    return report;
  }

 private:
  [[noreturn]] static void refuse_values() {
    throw Error(Code::invalid_argument, "WRONG_HANDLE", "a search takes no values");
  }

  /// Checks the whole request. The sources are copied first, since b may change meanwhile.
  [[nodiscard]] std::vector<Index> sources_of(const RunRequest& request) const {
    check_request(summary(), request, Takes::nothing_more);
    check_search_use(request.use);
    const std::int64_t vertices = summary().rows;
    std::vector<Index> sources(request.use.rhs_count);
    std::ranges::copy(request.b, std::as_writable_bytes(std::span(sources)).begin());
    for (const Index source : sources) {
      if (source >= 0 && source < vertices) continue;
      throw Error(
          Code::invalid_argument, "BAD_SOURCE",
          fmt::format("the source {} is outside the graph's {} vertices, which count from 0",
                      source, vertices));
    }
    return sources;
  }

  void verify(Index source, std::span<const Index> tree) const {
    const auto flaw = search::find_flaw(*shared_->graph, source, tree, services_->hardware.team);
    if (!flaw) return;
    throw Error(Code::internal, "VERIFY_FAILED",
                "this vertex's depth or parent does not agree with its edges", {*flaw});
  }

  Services* services_;
  std::shared_ptr<const SharedGraph> shared_;
  PlanChooser plans_;
};

}  // namespace

std::shared_ptr<Handle> make_handle(Services& services, MatrixInput matrix,
                                    const SearchOptions& options) {
  check_square(matrix.rows, matrix.columns, "a search");
  matrix.values.reset();
  Pattern pattern = canonicalize(matrix).pattern;
  const std::string name = fingerprint(pattern);
  auto shared = services.patterns.get(fmt::format("bfs {} {}", name, options.undirected), [&] {
    return std::make_shared<SharedGraph>(services, std::move(pattern), name, options.undirected);
  });
  return std::make_shared<SearchHandle>(services, std::move(shared), options.keep_plan);
}

}  // namespace sktune
