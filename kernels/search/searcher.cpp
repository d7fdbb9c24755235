#include "kernels/search/searcher.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "sktune/error.h"

namespace sktune::search {
namespace {

/// Frontiers that hover at the edge of a class would otherwise copy the whole tree at every step.
constexpr int most_device_stints = 2;

Rule kept_on_cpu(const Rule& rule, const Context& context) {
  const Rule usual = Rule::usual(context.graph(), context.hardware(), Side::cpu);
  std::vector<Choice> choices;
  for (int index = 0; index < Classes(context.graph().edges()).count(); ++index) {
    choices.push_back((rule[index].choice.side() == Side::cpu ? rule : usual)[index].choice);
  }
  return Rule(choices);
}

}  // namespace

std::shared_ptr<DeviceGraph> Context::resident() {
  const std::scoped_lock lock(resident_mutex_);
  auto resident = resident_.lock();
  if (!resident) {
    resident_ = resident = std::make_shared<DeviceGraph>(*graph_, *hardware_->gpu, hardware_->team);
  }
  return resident;
}

std::unique_ptr<HostState> Context::borrow_state() {
  const std::scoped_lock lock(spare_mutex_);
  return spare_ ? std::move(spare_) : std::make_unique<HostState>(*graph_);
}

void Context::give_back(std::unique_ptr<HostState> state) {
  const std::scoped_lock lock(spare_mutex_);
  spare_.swap(state);
}

Searcher::Searcher(std::shared_ptr<Context> context, Rule rule)
    : context_(std::move(context)),
      rule_(std::move(rule)),
      cpu_rule_(kept_on_cpu(rule_, *context_)),
      reference_(Rule::reference(context_->graph())) {
  Team& team = context_->hardware().team;
  const auto is_tiled = [](const auto& clause) { return links_of(clause.choice) == Links::tiled; };
  if (rule_.uses(Side::gpu)) {
    resident_ = context_->resident();
  } else if (std::ranges::any_of(rule_.clauses(), is_tiled)) {
    tiling_ = &context_->graph().tiling(team);
  }
  for (const Rule::Clause& clause : rule_.clauses()) {
    prepare_on_cpu(tiling_ != nullptr ? *tiling_->graph : context_->graph(), team, clause);
    if (wants_helpers(context_->graph(), clause.choice)) helpers_ = &team;
  }
}

Side Searcher::follow(const Graph& graph, const Rule& first_rule, Index source, const Tree& tree,
                      HostState& state, Journey& journey) const {
  Team& team = context_->hardware().team;
  const Classes classes(graph.edges());
  const Frontier& frontier =
      journey.frontier = {0, 1, graph.degree(source), graph.edges() - graph.degree(source)};
  journey.sizes.clear();
  journey.legs.clear();
  const Rule* rule = &first_rule;
  Side side = Side::cpu;
  for (int device_stints = 0; frontier.vertices > 0;) {
    const Rule::Clause& clause = (*rule)[classes.of(frontier)];
    side = clause.choice.side();
    if (side == Side::cpu) {
      if (frontier.depth == 0) begin_on_cpu(source, helpers_, state, tree.host, journey);
      expand_on_cpu(graph, team, clause, state, tree.host, journey);
      continue;
    }
    DeviceStint stint(graph, *resident_, tree.device ? *tree.device : resident_->tree, journey);
    if (frontier.depth == 0) {
      stint.begin(source);
    } else {
      stint.resume(state, tree.host);
    }
    stint.expand(*rule);
    const bool goes_on = frontier.vertices > 0;
    if (goes_on || !tree.device) stint.hand_back(goes_on ? &state : nullptr, tree.host);
    if (++device_stints == most_device_stints) rule = &cpu_rule_;
  }
  return side;
}

void Searcher::attempt(Index source, const Tree& tree, Journey& journey) const {
  Hardware& hardware = context_->hardware();
  std::unique_ptr<HostState> state = context_->borrow_state();
  Side side = Side::cpu;
  if (tiling_ != nullptr) {
    Buffer<Index>& tiled = state->tiled_tree;
    tiled.resize(tree.host.size());
    follow(*tiling_->graph, rule_, tiling_->places[source], {tiled}, *state, journey);
    untile(*tiling_, helpers_, *state, journey, tree.host);
  } else {
    side = follow(context_->graph(), rule_, source, tree, *state, journey);
  }
  context_->give_back(std::move(state));
  if (side == Side::cpu && tree.device) {
    Queue queue = hardware.gpu->take_queue();
    queue.write(*tree.device, 0, std::as_bytes(tree.host));
    static_cast<void>(queue.wait());
  }
}

bool Searcher::search(Index source, std::span<Index> tree, Journey& journey) const {
  try {
    attempt(source, {tree}, journey);
    return true;
  } catch (const Error& error) {
    spdlog::warn("The serial reference stands in for a search's plan: {}", error.what());
    HostState state(context_->graph());
    follow(context_->graph(), reference_, source, {tree}, state, journey);
    return false;
  }
}

SearchReport Searcher::report(Journey journey) const {
  SearchReport report{std::move(journey.sizes), {}, context_->graph().largest_degree()};
  for (const auto& [variant, frontiers] : journey.legs) {
    report.variants.push_back({std::string(variant), frontiers});
  }
  return report;
}

std::unique_ptr<Runner> Searcher::bind(std::shared_ptr<const ValueArray> /*values*/) const {
  throw Error(Code::invalid_argument, "WRONG_HANDLE", "a search takes no values");
}

}  // namespace sktune::search
