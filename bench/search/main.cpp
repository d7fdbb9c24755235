// Times breadth-first searches beside their peers, checks their answers, and prints a line of JSON
// for each figure.
#include <fmt/core.h>
#include <getopt.h>

#include <cstdio>
#include <map>
#include <numeric>
#include <utility>

#include "bench/search/graphs.h"
#include "kernels/search/check.h"
#include "kernels/search/search_operation.h"
#include "kernels/stopwatch.h"
#include "matrix/io/output_file.h"
#include "sktune/error.h"
#include "tuner/tuner.h"

namespace sktune::bench {
namespace {

using search::Context;
using search::Rule;
using search::Searcher;

constexpr const char* usage = R"(usage: bench_search [OPTION...] GRAPH...
A graph is a file, or rmat, grid2d, grid3d, mesh or roads.
  --parts LIST    Any of these, with commas (default: tuned,peers)
                    each   each variant alone on every frontier, for a second at most
                    usual  each side's untuned rule, the GPU's resident
                    tuned  the tuned plans, resident and host to host
                    cpu    the plan that is tuned without a GPU
                    peers  a serial queue, and GraphBLAS if it is built in
  --scale N       Generated graphs have about 2^N vertices (22)
  --sources N     Searches for a figure (64). A peer stops after a second
  --quick         Tune with the least effort
  --device D      auto, cpu or an index
  --threads N
  --export FILE   Write the last graph, its sources and their depths, for compare.py
)";

/// A figure that is only for comparison gets no more searches after so long.
constexpr double slow_seconds = 1;

struct Options {
  std::string parts = "tuned,peers";
  int scale = 22;
  int sources = 64;
  Effort effort = Effort::normal;
  std::string device = "auto";
  int threads = 0;
  std::string export_file;

  [[nodiscard]] bool has(const char* part) const { return parts.find(part) != std::string::npos; }
};

void serial_queue(const Pattern& graph, Index source, std::span<Index> tree, Index* queue) {
  std::ranges::fill(tree, -1);
  Index* const depths = tree.data();
  Index* const parents = depths + graph.rows;
  depths[source] = 0;
  parents[source] = queue[0] = source;
  for (Index head = 0, tail = 1; head < tail; ++head) {
    const Index vertex = queue[head];
    const Index depth = depths[vertex] + 1;
    for (const Index neighbour : graph.row(vertex)) {
      if (depths[neighbour] >= 0) continue;
      depths[neighbour] = depth;
      parents[neighbour] = vertex;
      queue[tail++] = neighbour;
    }
  }
}

class Bench {
 public:
  Bench(const Options& options, Hardware& hardware, const std::string& name)
      : options_(options),
        hardware_(hardware),
        name_(std::filesystem::path(name).filename().string()),
        graph_(std::make_shared<search::Graph>(make_graph(name, options.scale, hardware.team),
                                               false, hardware.team)),
        context_(std::make_shared<Context>(graph_, hardware)),
        sources_(search::spread_sources(*graph_, options.sources, 1)),
        known_(sources_.size()),
        tree_(std::size_t{2} * graph_->vertices()) {
    name_.resize(std::min(name_.size(), name_.find_first_of(".\"\\")));
    if (!hardware.gpu) return;
    pin_ = hardware.gpu->pin(std::as_writable_bytes(std::span(tree_)));
    device_tree_ = hardware.gpu->allocate(std::span(tree_).size_bytes());
  }

  void time_usual(Side side) {
    time_rule(fmt::format("usual {}", name_of(side)), context_,
              Rule::usual(*graph_, hardware_, side), home_of(side));
  }

  void time_each() {
    for (const SearchSpace& space : spaces_for(*graph_, hardware_)) {
      const Choice choice{space.variant, space.starts.front()};
      time_rule(space.variant, context_,
                Rule(std::vector(search::Classes(graph_->edges()).count(), choice)),
                home_of(choice.side()), slow_seconds);
    }
  }

  /// With other `hardware`, the figure is called `figure`.
  void time_tuned(Hardware& hardware, const char* figure = nullptr) {
    const auto context = figure == nullptr ? context_ : std::make_shared<Context>(graph_, hardware);
    const search::SearchOperation operation(context);
    Pace pace;
    auto records = tune(operation, {}, options_.effort, pace);
    std::ranges::reverse(records);
    for (const TuningRecord& record : records) {
      const bool is_resident = record.key.location == name_of(Location::device);
      const Plan plan = parse_plan(record.payload, record.levels.count);
      time_rule(figure != nullptr ? figure
                : is_resident     ? "resident"
                                  : "host to host",
                context, Rule::of(plan, *graph_, hardware),
                is_resident ? Location::device : Location::host);
    }
  }

  void time_peers() {
    time("serial queue", slow_seconds, [this](Index source, std::span<Index> tree) {
      return seconds_of([&] { serial_queue(graph_->outgoing(), source, tree, queue_.data()); });
    });
#ifdef SKTUNE_HAS_GRAPHBLAS
    time("GraphBLAS", slow_seconds, graphblas_search(graph_->outgoing(), hardware_.team.size()));
#endif
  }

  /// A check leaves a small graph in other cores' caches, and a shared machine's speed changes from
  /// moment to moment. So quick figures are timed again, in turns and without checks.
  void finish() {
    constexpr int rounds = 5;
    std::map<std::pair<Figure*, std::size_t>, std::vector<double>> samples;
    for (int round = 0; round < rounds; ++round) {
      for (Figure& figure : unfinished_) {
        figure.search(sources_.back(), tree_);
        for (std::size_t place = 0; place < figure.times.size(); ++place) {
          samples[{&figure, place}].push_back(figure.search(sources_[place], tree_));
        }
      }
    }
    for (const auto& [search, each] : samples) search.first->times[search.second] = median(each);
    for (const Figure& figure : std::exchange(unfinished_, {})) print(figure);
  }

  /// As int32: the counts of vertices and sources, CSR, the sources, and the first one's depths.
  void export_to(const std::string& path) const {
    OutputFile file(path);
    const auto write = [&](std::span<const Index> items) {
      file.write({reinterpret_cast<const char*>(items.data()), items.size_bytes()});
    };
    write(std::array{graph_->vertices(), options_.sources});
    write(graph_->outgoing().row_offsets);
    write(graph_->outgoing().column_indices);
    write(sources_);
    write(known_.front().depths);
    file.commit();
  }

 private:
  struct Figure {
    std::string name;
    std::string rule;
    Search search;
    std::vector<double> times = {};  ///< For each source.
  };

  struct Known {
    Buffer<Index> depths;
    double edges = 0;
  };

  void time_rule(const std::string& figure, const std::shared_ptr<Context>& context, Rule rule,
                 Location location,
                 double patience_seconds = std::numeric_limits<double>::infinity()) {
    const auto searcher = std::make_shared<Searcher>(context, std::move(rule));
    if (searcher->rule().uses(Side::gpu)) resident_ = context->resident();
    const bool is_resident = location == Location::device;
    std::string text = searcher->rule().describe(search::Classes(graph_->edges()));
    std::ranges::replace(text, '\n', ';');
    const auto run = [=, this](Index source, std::span<Index> tree) {
      const double seconds = seconds_of([&] {
        searcher->attempt(source, {tree, is_resident ? &device_tree_ : nullptr}, journey_);
      });
      if (is_resident) {
        Queue queue = hardware_.gpu->take_queue();
        queue.read(device_tree_, 0, std::as_writable_bytes(tree));
        static_cast<void>(queue.wait());
      }
      return seconds;
    };
    time(figure, patience_seconds, run, text);
  }

  /// Also finds the edges that Graph500 counts: each undirected one in the source's part, once. It
  /// would count loops and repeats too, which the generated graphs have dropped.
  void check(std::size_t place) {
    auto& [depths, edges] = known_[place];
    if (const auto flaw = find_flaw(*graph_, sources_[place], tree_, hardware_.team, depths)) {
      throw Error(Code::internal, "VERIFY_FAILED", "a search of " + name_ + " is wrong", {*flaw});
    }
    if (!depths.empty()) return;
    depths.resize(graph_->vertices());
    std::atomic<std::int64_t> ends = 0;
    hardware_.team.for_pieces(graph_->vertices(), 1 << 16, [&](Index first, Index end) {
      std::int64_t own = 0;
      for (Index vertex = first; vertex < end; ++vertex) {
        depths[vertex] = tree_[vertex];
        own += std::int64_t{graph_->degree(vertex)} * (tree_[vertex] >= 0 ? 1 : 0);
      }
      ends += own;
    });
    edges = static_cast<double>(ends) / 2;
  }

  void time(const std::string& name, double patience_seconds, const Search& search,
            const std::string& rule = {}) {
    search(sources_.back(), tree_);
    Figure figure{name, rule, search};
    double total = 0;
    for (std::size_t place = 0; place < sources_.size() && total < patience_seconds; ++place) {
      total += figure.times.emplace_back(search(sources_[place], tree_));
      check(place);
    }
    if (graph_->vertices() < 1 << 19 && total < slow_seconds / 10) {
      unfinished_.push_back(std::move(figure));
    } else {
      print(figure);
    }
  }

  void print(const Figure& figure) const {
    const std::vector<double>& times = figure.times;
    double seconds_per_edge = 0;  // For Graph500's harmonic mean.
    for (std::size_t place = 0; place < times.size(); ++place) {
      seconds_per_edge += times[place] / known_[place].edges;
    }
    const auto count = static_cast<double>(times.size());
    fmt::print(R"({{"graph": "{}", "figure": "{}", "searches": {}, "mean_seconds": {:.4g}, )"
               R"("median_seconds": {:.4g}, "edges_per_second": {:.4g}, "vertices": {}, )"
               R"("entries": {}, "rule": "{}"}})"
               "\n",
               name_, figure.name, times.size(), std::reduce(times.begin(), times.end()) / count,
               median(times), count / seconds_per_edge, graph_->vertices(), graph_->edges(),
               figure.rule);
    std::fflush(stdout);
  }

  const Options& options_;
  Hardware& hardware_;
  std::string name_;
  std::shared_ptr<const search::Graph> graph_;
  std::shared_ptr<Context> context_;
  std::vector<Index> sources_;
  std::vector<Known> known_;
  Buffer<Index> tree_;
  Buffer<Index> queue_ = Buffer<Index>(graph_->vertices());
  search::Journey journey_;
  std::shared_ptr<void> pin_;
  DeviceBuffer device_tree_;
  std::shared_ptr<search::DeviceGraph> resident_;  ///< Kept from one figure to the next.
  std::vector<Figure> unfinished_;
};

std::optional<Options> parse(int count, char** words) {
  const std::array<option, 8> known{{{"parts", required_argument, nullptr, 'p'},
                                     {"scale", required_argument, nullptr, 's'},
                                     {"sources", required_argument, nullptr, 'n'},
                                     {"quick", no_argument, nullptr, 'q'},
                                     {"device", required_argument, nullptr, 'd'},
                                     {"threads", required_argument, nullptr, 't'},
                                     {"export", required_argument, nullptr, 'e'},
                                     {}}};
  Options options;
  for (int letter = 0; (letter = getopt_long(count, words, "", known.data(), nullptr)) != -1;) {
    if (letter == '?') return std::nullopt;
    if (letter == 'p') options.parts = optarg;
    if (letter == 's') options.scale = std::atoi(optarg);
    if (letter == 'n') options.sources = std::atoi(optarg);
    if (letter == 'q') options.effort = Effort::quick;
    if (letter == 'd') options.device = optarg;
    if (letter == 't') options.threads = std::atoi(optarg);
    if (letter == 'e') options.export_file = optarg;
  }
  if (optind == count || options.scale < 4 || options.scale > 25 || options.sources < 1) {
    return std::nullopt;
  }
  return options;
}

/// A part that fails doesn't stop the others.
bool run(const Options& options, std::span<char*> names) {
  bool succeeded = true;
  Hardware hardware(options.device, options.threads);
  Hardware cpu_only("cpu", hardware);
  fmt::print(R"({{"cpu": "{}", "threads": {}, "gpu": "{}"}})"
             "\n",
             cpu_model(), hardware.team.size(), hardware.gpu ? hardware.gpu->info().name : "");
  for (const char* name : names) {
    Bench bench(options, hardware, name);
    const auto part = [&](const char* word, const std::function<void()>& body) {
      try {
        if (options.has(word)) body();
      } catch (const Error& error) {
        fmt::print(stderr, "{}, {}: {}\n", name, word, error.what());
        succeeded = false;
      }
    };
    if (hardware.gpu) part("usual", [&] { bench.time_usual(Side::gpu); });
    part("usual", [&] { bench.time_usual(Side::cpu); });
    part("each", [&] { bench.time_each(); });
    part("tuned", [&] { bench.time_tuned(hardware); });
    part("peers", [&] { bench.time_peers(); });
    part("cpu", [&] { bench.time_tuned(cpu_only, "CPU only"); });
    bench.finish();
    if (!options.export_file.empty()) bench.export_to(options.export_file);
  }
  return succeeded;
}

}  // namespace
}  // namespace sktune::bench

int main(int count, char** words) try {
  const auto options = sktune::bench::parse(count, words);
  if (!options) {
    std::fputs(sktune::bench::usage, stderr);
    return 2;
  }
  return sktune::bench::run(*options, {words + optind, words + count}) ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
