// gpu.levels: a few launches for each level; see levels.cl. Unlike the CPU it applies a level's
// updates at once, to all later tiles, since at the dense end one node's tiles can't fill a GPU.
#include <algorithm>
#include <array>

#include "kernels/lu/gpu/levels.cl.h"
#include "kernels/lu/variant.h"

namespace sktune::lu {
namespace {

constexpr Index max_levels = 4096;
constexpr Index strip_rows = 32;
constexpr Place clear_places = 1 << 14;
constexpr Place pivot_mark = Place{1} << 31;

static_assert(max_width == 64 && tile_rows == 144 && sizeof(Update) == 32, "as in levels.cl");

/// The items of one kernel, as words that levels.cl reads as structures.
template <std::size_t Words>
struct List {
  template <class... Numbers>
    requires(sizeof...(Numbers) == Words)
  void add(Numbers... numbers) {
    items.push_back({static_cast<std::uint32_t>(numbers)...});
  }
  [[nodiscard]] std::uint32_t size() const { return items.size(); }

  std::vector<std::array<std::uint32_t, Words>> items;
};

/// Where each kernel's items begin for a level.
struct Starts {
  std::uint32_t jobs, sums, blocks, strips;
};

struct Lists {
  Lists(const Structure& structure, LevelRange levels) {
    // Before each level come the updates from the one below, or from all earlier segments.
    std::vector<List<7>> jobs_before(levels.size());
    for (Index tile = 0; tile < std::ssize(structure.tiles); ++tile) {
      if (levels.contains(structure.work[structure.tiles[tile].node].level)) {
        add_tile(structure, tile, levels, jobs_before);
      }
    }
    for (Index level = levels.first; level < levels.end; ++level) {
      starts.push_back({jobs.size(), sums.size(), blocks.size(), strips.size()});
      std::ranges::copy(jobs_before[level - levels.first].items, std::back_inserter(jobs.items));
      for (const Index node : structure.nodes_at(level)) {
        add_sums(structure, node);
        add_finish(structure.nodes[node]);
      }
    }
    starts.push_back({jobs.size(), sums.size(), blocks.size(), strips.size()});
    sums.add(0, products.size());
  }

  void add_tile(const Structure& structure, Index index, LevelRange levels,
                std::vector<List<7>>& jobs_before) {
    const Tile& tile = structure.tiles[index];
    const Node& node = structure.nodes[tile.node];
    if (index == structure.work[tile.node].first_tile) {
      const Panel& last = node.panels[upper_side];
      add_range(node.pivot_place(0), last.first_place + (last.height * node.width));
    }
    for (const Load& load : structure.loads.of(index)) {
      loads.add(structure.place_of(tile, load.target), load.input);
    }
    const Panel& panel = node.panels[tile.side];
    const auto turn_of = [&](std::uint32_t update) {
      return std::max(structure.updates.items[update].level + 1 - levels.first, 0);
    };
    const std::uint32_t last = structure.updates.offsets[index + 1];
    for (auto first = structure.updates.offsets[index], end = first; first < last; first = end) {
      while (end < last && turn_of(end) == turn_of(first)) ++end;
      jobs_before[turn_of(first)].add(panel.first_place + tile.first_row, panel.height,
                                      panel.first_index + tile.first_row, tile.rows, node.first,
                                      first, end);
    }
  }

  void add_range(Place first, Place end) {
    while (first < end) {
      const bool extends = ranges.size() > 0 && ranges.items.back()[1] == first &&
                           first - ranges.items.back()[0] < clear_places;
      if (!extends) ranges.add(first, first);
      first = ranges.items.back()[1] = std::min(end, first + clear_places);
    }
  }

  void add_sums(const Structure& structure, Index node) {
    const NodeWork& work = structure.work[node];
    std::vector<Product> sorted;
    for (Index tile = work.first_tile; tile < work.end_tile; ++tile) {
      for (Product product : structure.products.of(tile)) {
        product.target = structure.place_of(structure.tiles[tile], product.target);
        sorted.push_back(product);
      }
    }
    std::ranges::stable_sort(sorted, {}, &Product::target);
    Place open = pivot_mark;
    if (structure.nodes[node].width == 1) {
      open = structure.nodes[node].pivot_place(0);
      sums.add(open | pivot_mark, products.size());
    }
    for (const Product& product : sorted) {
      if (std::exchange(open, product.target) != product.target) sums.add(open, products.size());
      products.add(product.left, product.right);
    }
  }

  void add_finish(const Node& node) {
    const Panel& block = node.panels[lower_side];
    if (node.width > 1) blocks.add(block.first_place, block.height, node.width);
    for (const int side : {lower_side, upper_side}) {
      const Panel& panel = node.panels[side];
      const bool is_lower = side == lower_side;
      if (!is_lower && node.width == 1) break;
      for (Index row = node.block_rows(side); row < panel.height; row += strip_rows) {
        strips.add(panel.first_place + row, panel.height, node.width,
                   std::min(strip_rows, panel.height - row), block.first_place,
                   is_lower ? 1 : block.height, is_lower ? block.height : 1, is_lower);
      }
    }
  }

  List<2> ranges, loads, sums, products;
  List<3> blocks;
  List<7> jobs;
  List<8> strips;
  std::vector<Starts> starts;
};

class LevelsLayout : public RefactorLayout {
 public:
  LevelsLayout(const Context& context, LevelRange levels, Index group_items, const Lists& lists)
      : context_(context),
        levels_(levels),
        group_items_(group_items),
        starts_(lists.starts),
        range_count_(lists.ranges.size()),
        load_count_(lists.loads.size()),
        ranges_(upload(lists.ranges.items)),
        loads_(upload(lists.loads.items)),
        sums_(upload(lists.sums.items)),
        products_(upload(lists.products.items)),
        blocks_(upload(lists.blocks.items)),
        jobs_(upload(lists.jobs.items)),
        strips_(upload(lists.strips.items)),
        updates_(upload(context.structure->updates.items)),
        indices_(upload(context.structure->indices)),
        rule_(device().allocate(2 * bytes_of(context.precision))) {}

  void run(const Job& job) const override {
    with_real(context_.precision, [&]<class Real>(Real) {
      const std::array rule{static_cast<Real>(job.rule.tolerance),
                            static_cast<Real>(job.rule.boost)};
      run(job, std::as_bytes(std::span(std::get<Buffer<Real>>(*job.inputs))),
          std::as_bytes(std::span(rule)));
    });
  }

 private:
  [[nodiscard]] Device& device() const { return *context_.hardware->gpu; }

  template <class Items>
  [[nodiscard]] DeviceBuffer upload(const Items& items) const {
    return device().upload(std::as_bytes(std::span(items)));
  }

  [[nodiscard]] const Kernel* kernel(const std::string& name) const {
    return &device().kernel(levels_cl, name, context_.precision, "", 512);
  }

  void run(const Job& job, std::span<const std::byte> inputs,
           std::span<const std::byte> rule) const {
    std::vector<std::uint32_t> times(job.trace != nullptr ? 1 + context_.trace_groups() : 0);
    const DeviceBuffer stamps = upload(times);
    Queue queue = device().take_queue();
    const bool stays = job.device_panels.bytes > 0;
    const DeviceBuffer panels =
        stays ? job.device_panels : queue.device_scratch(0, job.panels.size());
    const DeviceBuffer device_inputs = queue.device_scratch(1, inputs.size());
    // `share` is how many work-items an item gets.
    const auto launch = [&](const Kernel* kernel, std::uint32_t first, std::uint32_t end,
                            std::size_t share, const auto&... buffers) {
      const std::size_t groups = (((end - first) * share) + group_items_ - 1) / group_items_;
      if (groups > 0) queue.launch(*kernel, groups, group_items_, {panels, first, end, buffers...});
    };
    const auto note_time = [&](Index index) { queue.launch(*note_time_, 1, 1, {stamps, index}); };

    if (!times.empty()) note_time(0);
    queue.write(rule_, 0, rule);
    queue.write(device_inputs, 0, inputs);
    if (levels_.first > 0) queue.write(panels, 0, job.panels);
    launch(clear_, 0, range_count_, group_items_, ranges_);
    launch(load_, 0, load_count_, 1, loads_, device_inputs);
    for (Index level = levels_.first; level < levels_.end; ++level) {
      const Starts& first = starts_[level - levels_.first];
      const Starts& end = starts_[level - levels_.first + 1];
      launch(update_, first.jobs, end.jobs, group_items_, jobs_, updates_, indices_);
      launch(multiply_, first.sums, end.sums, 1, sums_, products_, rule_);
      launch(factor_, first.blocks, end.blocks, group_items_, blocks_, rule_);
      launch(solve_, first.strips, end.strips, strip_rows, strips_);
      if (!times.empty()) note_time(1 + (level / context_.trace_group_size));
    }
    if (!stays) queue.read(panels, 0, job.panels);
    queue.read(stamps, 0, std::as_writable_bytes(std::span(times)));
    static_cast<void>(queue.wait());

    for (std::size_t group = 1; group < times.size() && times[0] != 0; ++group) {
      job.trace->push_back(times[group] - times[0]);
    }
  }

  Context context_;
  LevelRange levels_;
  std::size_t group_items_;
  std::vector<Starts> starts_;
  std::uint32_t range_count_;
  std::uint32_t load_count_;
  DeviceBuffer ranges_, loads_, sums_, products_, blocks_, jobs_, strips_, updates_, indices_,
      rule_;
  const Kernel* clear_ = kernel("clear");
  const Kernel* load_ = kernel("load");
  const Kernel* update_ = kernel("update");
  const Kernel* multiply_ = kernel("multiply");
  const Kernel* factor_ = kernel("factor");
  const Kernel* solve_ = kernel("solve");
  const Kernel* note_time_ = kernel("note_time");
};

SearchSpace space(const Context& /*context*/, Index /*columns*/) {
  return {"gpu.levels", {{"group_items", {128, 256, 512}}}, {{{"group_items", 256}}}};
}

std::unique_ptr<Layout> lay_out(const Context& context, LevelRange levels,
                                const Settings& settings) {
  if (levels.size() > max_levels) refuse_plan("there are too many levels to launch each");
  return std::make_unique<LevelsLayout>(context, levels, settings.at("group_items"),
                                        Lists(*context.structure, levels));
}

}  // namespace

const Variant gpu_levels{"gpu.levels", space, lay_out};

}  // namespace sktune::lu
