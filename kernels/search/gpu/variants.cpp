#include "kernels/search/gpu/variants.h"

#include <algorithm>
#include <cstddef>
#include <string>

#include "kernels/search/gpu/frontier.cl.h"
#include "kernels/search/gpu/pull.cl.h"
#include "kernels/search/gpu/push.cl.h"
#include "sktune/error.h"

namespace sktune::search {
namespace {

/// The most frontiers between two looks from the host, which bounds a launch of gpu.local.
constexpr Index log_capacity = 4096;
/// So much of the log comes back with the state, which is all of it for most searches.
constexpr Index short_log = 128;
constexpr int most_repeats = 96;
constexpr Index batch = 4;
constexpr std::size_t ranked_bytes = 12;

struct Turn {
  std::uint32_t slot;
  ClassSet classes;
  Index class_count;
  Index log_depth;
  Index graph_vertices;
  Index words;
};

struct LogEntry {
  Index vertices;
  Index edges;
  std::uint32_t time;
};

DeviceGraph::Kernels compile(Device& device, Index group_items) {
  static const std::string source =
      std::string(frontier_cl) + std::string(push_cl) + std::string(pull_cl);
  const std::string options = "-DITEMS=" + std::to_string(group_items) +
                              " -DLOCAL_ROWS=" + std::to_string(4 * group_items) +
                              " -DLOG_CAPACITY=" + std::to_string(log_capacity);
  const auto named = [&](const char* name) {
    return &device.kernel(source, name, Precision::f32, options);
  };
  return {named("begin_search"), named("push_worklist"), named("rank_frontier"),
          named("push_edges"),   named("push_local"),    named("pull")};
}

/// An idle launch costs less than a look from the host, so there are enough for a shallow graph.
int launches_for(const Choice& choice, int repeats) {
  if (choice.variant == "gpu.local") return 1;
  return std::max(repeats, choice.variant == "gpu.pull" ? 4 : 2);
}

}  // namespace

struct DeviceStint::Control {
  std::array<State, 3> states;
  std::uint32_t begin_time;
  std::uint32_t end_time;
  std::array<LogEntry, log_capacity> log;

  static std::size_t bytes_with(Index entries) {
    return offsetof(Control, log) + (entries * sizeof(LogEntry));
  }
};

DeviceGraph::DeviceGraph(const Graph& graph, Device& gpu, Team& team)
    : device(&gpu), group_items(gpu.info().is_gpu ? 256 : 64), kernels(compile(gpu, group_items)) {
  const auto upload = [&](const auto& items) {
    return gpu.upload(std::as_bytes(std::span(items)));
  };
  const Incoming& incoming = graph.incoming(team);
  const bool is_same = incoming.rows == &graph.outgoing();
  offsets = upload(graph.outgoing().row_offsets);
  targets = upload(graph.outgoing().column_indices);
  source_offsets = is_same ? offsets : upload(incoming.rows->row_offsets);
  sources = is_same ? targets : upload(incoming.rows->column_indices);
  likeliest = upload(incoming.likeliest);
  has_edges = upload(incoming.has_edges);
  // Times stay 0 on a device with no clock.
  control = upload(std::vector<std::byte>(DeviceStint::control_bytes()));
  queue = gpu.allocate(sizeof(Index) * graph.vertices());
  bitmaps = gpu.allocate(2 * sizeof(Word) * graph.words());
  ranked = gpu.allocate(ranked_bytes * graph.vertices());
  tree = gpu.allocate(2 * sizeof(Index) * graph.vertices());
}

std::size_t DeviceStint::control_bytes() {
  return sizeof(Control);
}

DeviceStint::DeviceStint(const Graph& graph, const DeviceGraph& resident, const DeviceBuffer& tree,
                         Journey& journey)
    : graph_(graph),
      resident_(resident),
      tree_(tree),
      journey_(journey),
      classes_(graph.edges()),
      queue_(resident.device->take_queue()) {}

template <class... Arguments>
void DeviceStint::launch(const Kernel* kernel, std::int64_t groups, std::int64_t items,
                         ClassSet classes, const Arguments&... arguments) {
  const Turn turn{
      slot_, classes, classes_.count(), journey_.frontier.depth, graph_.vertices(), graph_.words()};
  queue_.launch(
      *kernel, groups, items,
      {KernelArgument(std::as_bytes(std::span(&turn, 1))), resident_.control, resident_.offsets,
       resident_.targets, resident_.queue, resident_.bitmaps, tree_, arguments...});
  slot_ = (slot_ + 1) % 3;
}

void DeviceStint::begin(Index source) {
  const Index items = resident_.group_items;
  const int most_groups = 8 * resident_.device->info().compute_units;
  launch(resident_.kernels.begin, std::min((graph_.vertices() / items) + 1, most_groups), items, 0,
         source);
}

void DeviceStint::resume(const HostState& state, std::span<const Index> tree) {
  Frontier& frontier = states_[0].frontier = journey_.frontier;
  frontier.unreached_edges += frontier.edges;
  queue_.write(tree_, 0, std::as_bytes(tree));
  queue_.write(resident_.control, 0, std::as_bytes(std::span(states_)));
  queue_.write(resident_.bitmaps, 0, std::as_bytes(std::span(state.visited)));
  queue_.write(resident_.queue, 0,
               std::as_bytes(std::span(state.queue).subspan(state.head, frontier.vertices)));
}

void DeviceStint::launch_clause(const Rule::Clause& clause) {
  const auto& [choice, classes] = clause;
  const DeviceGraph::Kernels& kernels = resident_.kernels;
  const Index items = resident_.group_items;
  if (choice.variant == "gpu.local") {
    // Only NVIDIA's devices are known to take work-groups of any size up to 1,024.
    const bool takes_any = resident_.device->has_warps();
    launch(kernels.local, 1, takes_any ? choice.settings.at("items") : items, classes);
    return;
  }
  const int units = resident_.device->info().compute_units;
  const int groups = units * choice.settings.at("groups");
  if (choice.variant == "gpu.worklist") {
    launch(kernels.worklist, groups, items, classes, choice.settings.at("tile_edges"));
  } else if (choice.variant == "gpu.edges") {
    launch(kernels.rank, std::min(groups, 2 * units), items, classes, resident_.ranked);
    launch(kernels.edges, groups, items, classes, resident_.ranked);
  } else {
    const Index tiles = ((graph_.vertices() - 1) / (batch * items)) + 1;
    launch(kernels.pull, std::min(groups, tiles), items, classes, resident_.source_offsets,
           resident_.sources, resident_.likeliest, resident_.has_edges,
           choice.settings.at("probes"), choice.settings.at("lanes"));
  }
}

// Guesses that the search goes on through the classes in order. A wrong guess is an idle launch.
void DeviceStint::launch_ahead(const Rule& rule, int repeats) {
  const Rule::Clause* last = nullptr;
  for (int index = classes_.of(journey_.frontier); index < classes_.count(); ++index) {
    const Rule::Clause& clause = rule[index];
    if (&clause == last || clause.choice.side() != Side::gpu) continue;
    for (int left = launches_for(clause.choice, last == nullptr ? repeats : 1); left > 0; --left) {
      launch_clause(clause);
    }
    last = &clause;
  }
  // It is gpu.local that reads the clock at the end.
  if (!journey_.ticks.empty()) launch(resident_.kernels.local, 1, resident_.group_items, 0);
}

int DeviceStint::catch_up(const Rule& rule) {
  const std::span bytes = queue_.host_scratch(0, sizeof(Control));
  const auto fetch = [&](Index entries) {
    queue_.read(resident_.control, 0, bytes.first(Control::bytes_with(entries)));
    static_cast<void>(queue_.wait());  // No kernel here waits, so none raises an alarm.
  };
  fetch(short_log);
  const auto& control = *reinterpret_cast<const Control*>(bytes.data());
  states_[0] = control.states.at(slot_);
  const Frontier& latest = states_[0].frontier;
  const Index done = latest.depth - journey_.frontier.depth;
  if (done < 1 || done > log_capacity || latest.depth > graph_.vertices() ||
      static_cast<std::uint32_t>(latest.vertices) > static_cast<std::uint32_t>(graph_.vertices())) {
    throw Error(Code::internal, "DEVICE_FAULT", "a search on the device lost its way");
  }
  if (done > short_log) fetch(done);

  if (journey_.frontier.depth == 0) journey_.last_tick = control.begin_time;
  int launched = 0;
  for (Index place = 1; place <= done; ++place) {
    const LogEntry next = place < done ? control.log[place]
                                       : LogEntry{latest.vertices, latest.edges, control.end_time};
    if (next.edges < 0 || next.edges > journey_.frontier.unreached_edges) {
      throw Error(Code::internal, "DEVICE_FAULT", "a search on the device miscounted its edges");
    }
    const std::string& variant = rule[classes_.of(journey_.frontier)].choice.variant;
    launched += variant == "gpu.local" ? 0 : 1;
    journey_.credit(variant, 1);
    journey_.advance(classes_, journey_.frontier.next(next.vertices, next.edges), next.time);
  }
  return launched;
}

void DeviceStint::expand(const Rule& rule) {
  int repeats = 1;
  do {
    launch_ahead(rule, repeats);
    repeats = std::clamp(2 * catch_up(rule), 1, most_repeats);
    // A shallow search is nearly over by now.
    if (journey_.frontier.depth < 8) repeats = 1;
  } while (journey_.frontier.vertices > 0 &&
           rule[classes_.of(journey_.frontier)].choice.side() == Side::gpu);
}

void DeviceStint::hand_back(HostState* state, std::span<Index> tree) {
  queue_.read(tree_, 0, std::as_writable_bytes(tree));
  if (state != nullptr) {
    const State& latest = states_[0];
    state->head = 0;
    queue_.read(resident_.bitmaps, sizeof(Word) * latest.bitmap * graph_.words(),
                std::as_writable_bytes(std::span(state->visited)));
    queue_.read(resident_.queue, sizeof(Index) * latest.head,
                std::as_writable_bytes(std::span(state->queue).first(latest.frontier.vertices)));
  }
  static_cast<void>(queue_.wait());
}

}  // namespace sktune::search
