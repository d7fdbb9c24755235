#include "kernels/search/rule.h"

#include <algorithm>

#include "kernels/variant_table.h"

namespace sktune::search {
namespace {

constexpr std::string_view reference_variant = "cpu.reference";
/// Sharing fewer edges among threads or work-groups costs more than expanding them.
constexpr std::int64_t least_shared_edges = 64;
constexpr Index hub_degree = 1 << 14;

/// Whether it costs little to try everything on it.
bool is_small(const Graph& graph) {
  return graph.edges() < 1 << 21;
}

bool declines(const Choice& choice, const Graph& graph, int index) {
  const Classes classes(graph.edges());
  const std::int64_t edges = classes.least_edges(index);
  const std::string& variant = choice.variant;
  if (variant == reference_variant) return false;
  if (variant == "cpu.queue") return edges >= 1 << 16 && !is_small(graph);
  if (variant == "cpu.team") return edges < least_shared_edges && choice.settings.at("threads") > 1;
  if (variant == "gpu.local") return edges >= 1 << 14;
  if (edges < least_shared_edges) return true;
  if (variant == "gpu.pull") return !classes.is_closing(index) && 256 * edges < graph.edges();
  // One work-group would be left with a whole hub.
  if (variant == "gpu.worklist" &&
      std::min<std::int64_t>(edges, graph.largest_degree()) >= hub_degree)
    return true;
  return classes.is_closing(index) && edges >= 1 << 22;
}

std::string_view usual_variant(const Graph& graph, const Hardware& hardware, Side side, int index) {
  const Classes classes(graph.edges());
  const std::int64_t edges = classes.least_edges(index);
  const bool is_closing = classes.is_closing(index);
  if (side == Side::cpu) {
    const bool has_help = hardware.team.size() > 1 || is_closing;
    return edges >= (has_help ? 1 << 12 : 1 << 16) ? "cpu.team" : "cpu.queue";
  }
  if (edges < 1 << 10) return "gpu.local";
  if (is_closing) return "gpu.pull";
  return graph.is_skewed() || graph.largest_degree() >= hub_degree ? "gpu.edges" : "gpu.worklist";
}

const SearchSpace& space_of(const std::vector<SearchSpace>& spaces, std::string_view variant) {
  const auto space = std::ranges::find(spaces, variant, &SearchSpace::variant);
  if (space == spaces.end()) refuse_plan("there is no variant " + std::string(variant) + " here");
  return *space;
}

/// `values`, of which the tuner tries `start` first.
void add_parameter(SearchSpace& space, const char* name, std::vector<int> values, int start) {
  space.parameters.push_back({name, std::move(values)});
  space.starts.front()[name] = start;
}

/// The first start again, but for one setting.
void add_start(SearchSpace& space, const char* name, int value) {
  space.starts.push_back(space.starts.front());
  space.starts.back()[name] = value;
}

}  // namespace

std::vector<SearchSpace> spaces_for(const Graph& graph, const Hardware& hardware) {
  std::vector<SearchSpace> spaces;
  const auto add = [&](const char* variant) -> SearchSpace& {
    return spaces.emplace_back(SearchSpace{variant, {}, {Settings()}});
  };
  // The other forms of a large graph are made only where they are likely to repay their memory.
  std::vector<Links> forms{Links::batched};
  if (is_small(graph) || graph.packs_per_edge() < 0.9 || !graph.is_skewed()) {
    forms.push_back(Links::packed);
  }
  if (is_small(graph) || !graph.is_skewed()) forms.push_back(Links::tiled);
  const Links untiled = graph.packs_per_edge() < 0.5 ? Links::packed : Links::batched;
  const bool tiles_first = !graph.is_skewed() && graph.vertices() >= 1 << 16;
  const auto add_links = [&](SearchSpace& space) {
    std::vector<int> values(forms.size());
    std::ranges::transform(forms, values.begin(),
                           [](Links form) { return static_cast<int>(form); });
    add_parameter(space, "links", std::move(values),
                  static_cast<int>(tiles_first ? Links::tiled : untiled));
    if (forms.back() != Links::tiled) return;
    add_start(space, "links", static_cast<int>(tiles_first ? untiled : Links::tiled));
  };

  SearchSpace& team = add("cpu.team");
  add_parameter(team, "threads", thread_counts(hardware.team, 1), hardware.team.size());
  add_parameter(team, "eagerness", {0, 1, 2, 4, 8, 16, 32, 64, 256}, graph.is_skewed() ? 16 : 1);
  add_links(team);
  if (hardware.team.size() > 1 && is_small(graph)) add_start(team, "threads", 1);
  SearchSpace& queue = add("cpu.queue");
  forms.insert(forms.begin(), {Links::plain, Links::chained});
  add_links(queue);
  for (const Links form : {Links::chained, Links::plain}) {
    if (is_small(graph)) add_start(queue, "links", static_cast<int>(form));
  }
  if (!hardware.gpu) return spaces;

  SearchSpace& pull = add("gpu.pull");
  add_parameter(pull, "groups", {4, 8, 16, 32}, 16);
  add_parameter(pull, "probes", {4, 8, 16, 32}, 8);
  add_parameter(pull, "lanes", {4, 8, 16, 32}, 8);
  add_parameter(add("gpu.edges"), "groups", {1, 2, 4, 8, 16}, 8);
  SearchSpace& worklist = add("gpu.worklist");
  add_parameter(worklist, "groups", {1, 2, 4, 8}, 4);
  add_parameter(worklist, "tile_edges", {128, 256, 512, 1024, 4096}, 512);
  add_parameter(add("gpu.local"), "items", {128, 256, 512, 1024}, 512);
  return spaces;
}

Rule::Rule(const std::vector<Choice>& by_class) {
  for (const Choice& choice : by_class) {
    const std::size_t place =
        std::ranges::find(clauses_, choice, &Clause::choice) - clauses_.begin();
    if (place == clauses_.size()) clauses_.push_back({choice});
    clauses_[place].classes |= ClassSet{1} << places_.size();
    places_.push_back(place);
  }
}

Rule Rule::reference(const Graph& graph) {
  return Rule(
      std::vector(Classes(graph.edges()).count(), Choice{std::string(reference_variant), {}}));
}

Rule Rule::usual(const Graph& graph, const Hardware& hardware, Side side) {
  const std::vector<SearchSpace> spaces = spaces_for(graph, hardware);
  std::vector<Choice> choices;
  for (int index = 0; index < Classes(graph.edges()).count(); ++index) {
    const SearchSpace& space = space_of(spaces, usual_variant(graph, hardware, side, index));
    choices.push_back({space.variant, space.starts.front()});
  }
  return Rule(choices);
}

Rule Rule::of(const Plan& plan, const Graph& graph, const Hardware& hardware) {
  std::vector<SearchSpace> spaces = spaces_for(graph, hardware);
  spaces.push_back({std::string(reference_variant), {}, {}});
  std::vector<Choice> choices;
  for (const auto& [levels, choice] : plan) {
    check_settings(choice, space_of(spaces, choice.variant).parameters);
    const Rule stand_in = usual(graph, hardware, choice.side());
    for (int index = levels.first; index < levels.end; ++index) {
      Choice& taken =
          choices.emplace_back(declines(choice, graph, index) ? stand_in[index].choice : choice);
      // A stand-in keeps to the same form of the graph. The team has none below batches.
      if (taken.variant != choice.variant && choice.side() == Side::cpu) {
        taken.settings["links"] =
            std::max(choice.settings.at("links"), static_cast<int>(Links::batched));
      }
    }
  }
  return Rule(choices);
}

bool Rule::uses(Side side) const {
  return std::ranges::any_of(clauses_,
                             [&](const Clause& clause) { return clause.choice.side() == side; });
}

Plan Rule::to_plan() const {
  Plan plan;
  for (Index index = 0; index < std::ssize(places_); ++index) {
    if (index == 0 || places_[index] != places_[index - 1]) {
      plan.push_back({{index, index}, (*this)[index].choice});
    }
    ++plan.back().levels.end;
  }
  return plan;
}

std::string Rule::describe(const Classes& classes) const {
  std::string text;
  const auto add_line = [&](int least, int greatest, const Choice& choice) {
    const std::int64_t from = classes.least_edges(least);
    if (!text.empty()) text += '\n';
    text += classes.is_closing(least) ? "closing, " : "opening, ";
    text += std::to_string(from == 1 ? 0 : from) + " to " +
            std::to_string((4 * classes.least_edges(greatest)) - 1) + " edges: " + choice.variant;
    for (const auto& [name, value] : choice.settings) {
      text += ' ' + name + '=' + std::to_string(value);
    }
  };
  const int turn = classes.count() / 2;
  for (const auto& [levels, choice] : to_plan()) {
    if (levels.first < turn) add_line(levels.first, std::min(levels.end, turn) - 1, choice);
    if (levels.end > turn) add_line(levels.end - 1, std::max(levels.first, turn), choice);
  }
  return text;
}

}  // namespace sktune::search
