// Every variant, and mixtures of them, against depths found by relaxing edges; then the handle.
// With $SKTUNE_TEST_CASES above 1 there are more cases.
#include <gtest/gtest.h>

#include <numeric>

#include "kernels/search/check.h"
#include "kernels/search/search_operation.h"
#include "server/engine/search_handle.h"
#include "tests/support/long_job.h"
#include "tests/support/random_triangle.h"
#include "tests/support/refusal.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/test_scale.h"
#include "tests/support/until_tests_end.h"

namespace sktune::search {
namespace {

using sktune::testing::between;
using sktune::testing::Random;
using sktune::testing::refusal;
using sktune::testing::sized;
using sktune::testing::thoroughness;
using Indices = std::vector<Index>;

Services& services() {
  static const sktune::testing::ScratchFolder folder;
  static auto& shared = sktune::testing::until_tests_end<Services>(
      EngineOptions{folder.path() / "plans.db", sktune::testing::test_device(), 3, false});
  return shared;
}

struct Edges {
  Index vertices = 0;
  bool undirected = false;
  Buffer<Index> from = {};
  Buffer<Index> to = {};

  void add(Index start, Index end) {
    from.push_back(start);
    to.push_back(end);
  }

  [[nodiscard]] MatrixInput matrix() const {
    return {Format::coo, vertices, vertices, from, to, {}};
  }

  [[nodiscard]] std::shared_ptr<Context> context() const {
    MatrixInput input = matrix();
    Hardware& hardware = services().hardware;
    return std::make_shared<Context>(
        std::make_shared<Graph>(canonicalize(input).pattern, undirected, hardware.team), hardware);
  }

  /// By Bellman and Ford's method, which shares nothing with a search.
  [[nodiscard]] Indices depths_from(Index source) const {
    Indices depths(vertices, -1);
    depths[source] = 0;
    bool changed = true;
    const auto relax = [&](Index start, Index end) {
      if (depths[start] < 0 || (depths[end] >= 0 && depths[end] <= depths[start] + 1)) return;
      depths[end] = depths[start] + 1;
      changed = true;
    };
    while (std::exchange(changed, false)) {
      for (std::size_t edge = 0; edge < from.size(); ++edge) {
        relax(from[edge], to[edge]);
        if (undirected) relax(to[edge], from[edge]);
      }
    }
    return depths;
  }

  /// Whether `tree` has these depths, and a parent for each vertex that an edge bears out.
  [[nodiscard]] bool bear_out(std::span<const Index> tree, const Indices& depths) const {
    const std::span parents = tree.last(vertices);
    std::vector<char> is_right(vertices);
    for (Index vertex = 0; vertex < vertices; ++vertex) {
      is_right[vertex] =
          depths[vertex] <= 0 && parents[vertex] == (depths[vertex] < 0 ? -1 : vertex);
    }
    const auto look = [&](Index start, Index end) {
      is_right[end] |=
          depths[start] >= 0 && parents[end] == start && depths[end] == depths[start] + 1;
    };
    for (std::size_t edge = 0; edge < from.size(); ++edge) {
      look(from[edge], to[edge]);
      if (undirected) look(to[edge], from[edge]);
    }
    return std::ranges::equal(tree.first(vertices), depths) && std::ranges::count(is_right, 0) == 0;
  }
};

enum class Kind : std::uint8_t { tiny, scattered, band, hubs, parts, count };

/// All kinds have loops, repeated edges and vertices without edges.
Edges random_edges(Random& random, Kind kind, Index most_vertices) {
  Edges edges{between(random, 1, kind == Kind::tiny ? 40 : most_vertices), random() % 2 == 0};
  const Index last = edges.vertices - 1;
  const Index width = between(random, 2, 200);
  const auto skewed = [&] {
    return between(random, 0, between(random, 0, last) >> (random() % 12));
  };
  for (int left = between(random, 0, 2 + (8 * edges.vertices)); left > 0; --left) {
    const Index start = kind == Kind::hubs ? skewed() : between(random, 0, last);
    Index end = kind == Kind::hubs ? skewed() : between(random, 0, last);
    if (kind == Kind::band) end = std::clamp(start + between(random, -width, width), 0, last);
    if (kind == Kind::parts && start % 3 != end % 3) continue;
    edges.add(start, random() % 50 == 0 ? start : end);
    if (random() % 50 == 0) edges.add(start, end);
  }
  return edges;
}

Choice random_choice(Random& random, const SearchSpace& space) {
  Choice choice{space.variant, {}};
  for (const Parameter& parameter : space.parameters) {
    choice.settings[parameter.name] = parameter.values[random() % parameter.values.size()];
  }
  return choice;
}

/// A variant for every frontier, whether or not it would decline some; "mixed" draws one for each.
Rule rule_for(const std::string& variant, const Context& context, Random& random) {
  if (variant == "cpu.reference") return Rule::reference(context.graph());
  std::vector<SearchSpace> spaces = spaces_for(context.graph(), context.hardware());
  std::erase_if(spaces, [&](const SearchSpace& space) {
    return variant != "mixed" && !space.variant.starts_with(variant);
  });
  std::vector<Choice> choices(Classes(context.graph().edges()).count());
  for (Choice& choice : choices) choice = random_choice(random, spaces[random() % spaces.size()]);
  // Some ways of running are only taken if one choice has all classes.
  if (variant.find('.') != std::string::npos && random() % 3 != 0)
    std::ranges::fill(choices, choices[0]);
  return Rule(choices);
}

void expect_right(const Edges& edges, const Searcher& searcher, Index source) {
  SCOPED_TRACE(to_text(searcher.rule().to_plan()));
  const Indices depths = edges.depths_from(source);
  Indices tree(std::size_t{2} * edges.vertices, 7);
  Journey journey;
  searcher.attempt(source, {tree}, journey);
  EXPECT_TRUE(edges.bear_out(tree, depths));

  Indices sizes(std::ranges::max(depths) + 1);
  for (const Index depth : depths) sizes[std::max(depth, 0)] += depth < 0 ? 0 : 1;
  EXPECT_TRUE(journey.sizes == sizes);
  Index credited = 0;
  for (const Journey::Leg& leg : journey.legs) credited += leg.frontiers;
  EXPECT_EQ(credited, std::ssize(sizes));
}

class Variant : public ::testing::TestWithParam<std::string> {};

TEST_P(Variant, FindsExactDepthsOnRandomGraphs) {
  for (int seed = 0; seed < sized(30, 5) * thoroughness(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Edges edges = random_edges(
        random, static_cast<Kind>(seed % static_cast<int>(Kind::count)), sized(5000, 600));
    const auto context = edges.context();
    const Searcher searcher(context, rule_for(GetParam(), *context, random));
    expect_right(edges, searcher, between(random, 0, edges.vertices - 1));
    std::optional<sktune::testing::LongJob> long_job;  // The caller then works alone.
    if (seed % 4 == 1) long_job.emplace(services().hardware.team);
    expect_right(edges, searcher, context->graph().hub());
  }
}

TEST_P(Variant, SpillsOverOnWideFrontiers) {
  static const auto cases = [] {
    Edges star{sized(1'000'001, 5001), true};
    for (Index leaf = 1; leaf < star.vertices; ++leaf) star.add(0, leaf);
    Edges wide{sized(150'000, 3000)};
    Random random(1);
    for (Index vertex = 0; vertex < 4 * wide.vertices; ++vertex) {
      wide.add(vertex / 4, between(random, 0, wide.vertices - 1));
    }
    return std::array{std::pair(star, star.context()), std::pair(wide, wide.context())};
  }();
  Random random(2);
  for (const auto& [edges, context] : cases) {
    expect_right(edges, Searcher(context, rule_for(GetParam(), *context, random)), 77);
  }
}

TEST_P(Variant, FollowsALongPath) {
  // Some take a launch or a barrier for each frontier, and a plan gives them none this small.
  const bool suits =
      GetParam() == "cpu.reference" || GetParam() == "cpu.queue" || GetParam() == "gpu.local";
  Edges path{suits ? sized(1'000'000, 200) : GetParam() == "cpu.team" ? 5000 : sized(300, 20)};
  for (Index vertex = 1; vertex < path.vertices; ++vertex) path.add(vertex - 1, vertex);
  const auto context = path.context();
  Random random(3);
  expect_right(path, Searcher(context, rule_for(GetParam(), *context, random)), 0);
}

INSTANTIATE_TEST_SUITE_P(Search, Variant,
                         ::testing::Values("cpu.reference", "cpu.queue", "cpu.team", "gpu.edges",
                                           "gpu.worklist", "gpu.local", "gpu.pull", "gpu", "mixed"),
                         [](const auto& info) {
                           return info.param.substr(info.param.find('.') + 1);
                         });

/// 0 -> 1 -> 2 -> 3, with a short cut from 0 to 2, and 4 -> 0.
Edges by_hand(bool undirected = false) {
  return {5, undirected, {0, 1, 2, 0, 4}, {1, 2, 3, 2, 0}};
}

TEST(Check, FindsEveryKindOfFlaw) {
  const auto context = by_hand().context();
  const auto flaw = [&](const Indices& tree) {
    return find_flaw(context->graph(), 0, tree, services().hardware.team);
  };
  EXPECT_EQ(flaw({0, 1, 1, 2, -1, 0, 0, 0, 2, -1}), std::nullopt);
  EXPECT_EQ(flaw({0, 1, 2, 3, -1, 0, 0, 1, 2, -1}), 2);    // A tree, but not of shortest paths.
  EXPECT_EQ(flaw({0, 1, 1, -1, -1, 0, 0, 0, -1, -1}), 3);  // Stopped early.
  EXPECT_EQ(flaw({0, 1, 1, 2, -1, 0, 0, 0, 1, -1}), 3);    // No such edge.
  EXPECT_EQ(flaw({0, 1, 1, 2, 1, 0, 0, 0, 2, 0}), 4);      // Against an edge.
  EXPECT_EQ(flaw({0, 1, 1, 2, -1, 0, 0, 0, 1 << 30, -1}), 3);
}

TEST(Searcher, AnswersFromTheCpuWhenTheDeviceFails) {
  const Edges edges = by_hand();
  const auto context = edges.context();
  Random random(4);
  const Searcher searcher(context, rule_for("gpu.local", *context, random));
  context->resident()->group_items = 1 << 20;  // No device launches such a work-group.
  Indices tree(10);
  Journey journey;
  EXPECT_FALSE(searcher.search(0, tree, journey));
  EXPECT_TRUE(edges.bear_out(tree, edges.depths_from(0)));
  EXPECT_EQ(journey.legs.at(0).variant, "cpu.reference");
}

TEST(Rule, RefusesAPlanThatItDoesNotKnow) {
  const SearchOperation operation(by_hand().context());
  for (const char* choice : {"gpu.tiles", "cpu.queue", "cpu.queue links=9"}) {
    const Plan plan = parse_plan(std::string("levels 0..4 ") + choice, 4);
    EXPECT_TRUE(refusal([&] { std::ignore = operation.schedule(plan); }).starts_with("BAD_PLAN"));
  }
}

TEST(Rule, IsNotRacedWithAHandOverThatNoSampleMakes) {
  // So small a graph has only closing frontiers.
  const auto problem = SearchOperation(by_hand(true).context()).problem(1);
  const auto plan_with_cut = [](Index cut) {
    return Plan{{{0, cut}, {"gpu.local", {{"items", 128}}}}, {{cut, 4}, {"cpu.reference", {}}}};
  };
  EXPECT_TRUE(refusal([&] { problem->prepare(plan_with_cut(2)); }).starts_with("BAD_PLAN"));
  EXPECT_TRUE(problem->prepare(plan_with_cut(3))->matches(Location::device));
}

RunResult run(Handle& handle, const Indices& sources, Indices& trees) {
  trees.resize(2 * handle.summary().rows * sources.size());
  return handle.run({.use = {.rhs_count = std::ssize(sources)},
                     .b = std::as_bytes(std::span(sources)),
                     .x = std::as_writable_bytes(std::span(trees)),
                     .verify = true});
}

TEST(SearchHandle, SearchesFromEachSourceInTurn) {
  MatrixInput zeros = by_hand().matrix();
  zeros.values = Buffer<double>(5, 0);
  const auto handle = make_handle(services(), zeros, SearchOptions());
  Indices trees;
  const SearchReport report = run(*handle, {3, 0}, trees).search.value();
  EXPECT_EQ(trees, (Indices{-1, -1, -1, 0, -1, -1, -1, -1, 3, -1, 0, 1, 1, 2, -1, 0, 0, 0, 2, -1}));
  EXPECT_EQ(report.frontier_sizes, (Indices{1, 2, 1}));
  EXPECT_EQ(report.variants.at(0).frontiers, 3);
  EXPECT_EQ(report.largest_degree, 2);
  EXPECT_TRUE(run(*handle, {}, trees).search->frontier_sizes.empty());

  run(*make_handle(services(), by_hand().matrix(), SearchOptions{.undirected = true}), {3}, trees);
  EXPECT_EQ(trees, (Indices{2, 2, 1, 0, 3, 2, 2, 3, 3, 0}));
}

TEST(SearchHandle, NamesWhatIsWrong) {
  const auto reason_of = [](const std::function<void()>& action) {
    const std::string text = refusal(action);
    return text.substr(0, text.find(':'));
  };
  const auto handle = make_handle(services(), by_hand().matrix(), SearchOptions());
  const auto empty = make_handle(services(), Edges().matrix(), SearchOptions());
  Indices trees;
  EXPECT_EQ(reason_of([&] { run(*handle, {0, 5}, trees); }), "BAD_SOURCE");
  EXPECT_EQ(reason_of([&] { run(*handle, {-1}, trees); }), "BAD_SOURCE");
  EXPECT_EQ(reason_of([&] { run(*empty, {0}, trees); }), "BAD_SOURCE");
  EXPECT_EQ(empty->tune({}, {}).status.source, PlanSource::tuned);
  EXPECT_EQ(reason_of([&] { handle->run({}); }), "BAD_SHAPE");
  EXPECT_EQ(reason_of([&] { handle->report({.transposed = true}); }), "BAD_OPTION");
  EXPECT_EQ(reason_of([&] { handle->update_values(ValueArray()); }), "WRONG_HANDLE");
  MatrixInput wide = by_hand().matrix();
  ++wide.columns;
  EXPECT_EQ(reason_of([&] { make_handle(services(), wide, SearchOptions()); }), "NOT_SQUARE");
}

TEST(SearchHandle, StoresARuleByFrontierSize) {
  Random random(5);
  const Edges edges = random_edges(random, Kind::hubs, sized(5000, 300));
  const auto make = [&](bool keep_plan) {
    return make_handle(services(), edges.matrix(), SearchOptions{edges.undirected, keep_plan});
  };
  Indices trees;
  auto keeper = make(true);
  run(*keeper, {0}, trees);
  const PlanReport report = make(false)->tune({{}, Effort::quick}, {});
  EXPECT_TRUE(report.plan.starts_with("opening, 0 to ")) << report.plan;
  const TuningRecord& record = report.record.value();
  EXPECT_EQ(record.key.operation, "bfs");
  EXPECT_GT(record.cpu_seconds, 0);
  EXPECT_GT(record.gpu_seconds.value_or(0), 0);
  EXPECT_EQ(std::ssize(record.profile), keeper->summary().levels.count);
  EXPECT_EQ(run(*keeper, {0}, trees).plan.source, PlanSource::estimated);

  keeper.reset();
  EXPECT_EQ(run(*make(false), {1}, trees).plan.source, PlanSource::cached);
  EXPECT_TRUE(edges.bear_out(trees, edges.depths_from(1)));
}

}  // namespace
}  // namespace sktune::search
