// The OpenCL variants: the shapes of their launches. Each kernel's file has its method.
#include <bit>
#include <string>

#include "kernels/tridiagonal/gpu/batch.cl.h"
#include "kernels/tridiagonal/gpu/cyclic.cl.h"
#include "kernels/tridiagonal/gpu/dialect.cl.h"
#include "kernels/tridiagonal/gpu/partitioned.cl.h"
#include "kernels/tridiagonal/gpu/systems.cl.h"
#include "kernels/tridiagonal/methods/dominant.cl.h"
#include "kernels/tridiagonal/methods/pivoting.cl.h"
#include "kernels/tridiagonal/methods/rows.cl.h"
#include "kernels/tridiagonal/variant.h"

namespace sktune::tridiagonal {
namespace {

using Word = std::uint32_t;

/// As in batch.cl.
struct Batch {
  Word rows, systems, row_step, system_step, lower_start, upper_start, columns;
  float tolerance;
};

/// As in partitioned.cl.
struct Pass {
  Word leaves = 0, pieces = 0, span = 0, tile_rows = 0, tiles = 0, finishes = 0, top_span = 0;
  float leaf_rows = 0;
};

template <class Struct>
KernelArgument by_value(const Struct& value) {
  return KernelArgument(std::as_bytes(std::span(&value, 1)));
}

Word power_of_two_for(std::int64_t count) {
  return std::bit_ceil(static_cast<Word>(count));
}

/// The device knows a program by the address of its text, so each text is put together once.
template <const std::string_view& file>
const Kernel& compile(const Context& context, const std::string& name, int group_items,
                      int chunk_rows, const std::string& options = "") {
  const auto with = [](std::string_view method) {
    return std::string(dialect_cl).append(rows_cl).append(method).append(batch_cl).append(file);
  };
  static const std::string dominant = with(dominant_cl);
  static const std::string pivoting = with(pivoting_cl);
  return context.hardware->gpu->kernel(context.pivots ? pivoting : dominant, name,
                                       context.precision,
                                       "-DGROUP_ITEMS=" + std::to_string(group_items) +
                                           " -DCHUNK_ROWS=" + std::to_string(chunk_rows) + options,
                                       512);
}

/// The values stay on the device. Factors would be no shorter, and these kernels wait for memory.
template <class Setup>
class DeviceStage : public BatchStage {
 public:
  DeviceStage(const Setup& setup, const ValueArray& values)
      : setup_(&setup),
        values_(setup.context.hardware->gpu->upload(std::visit(
            [](const auto& reals) { return std::as_bytes(std::span(reals)); }, values))) {}

  [[nodiscard]] bool solve(const Operands& operands, Mode mode) const override {
    const Shape& shape = setup_->context.shape;
    const Batch batch{static_cast<Word>(shape.rows),
                      static_cast<Word>(shape.systems),
                      static_cast<Word>(shape.row_step()),
                      static_cast<Word>(shape.system_step()),
                      static_cast<Word>(shape.lower_start(mode.transposed)),
                      static_cast<Word>(shape.upper_start(mode.transposed)),
                      static_cast<Word>(operands.columns),
                      static_cast<float>(pivot_tolerance(mode, setup_->context.precision))};
    setup_->launch(batch, values_, operands);
    return true;
  }

 private:
  const Setup* setup_;
  DeviceBuffer values_;
};

/// Memory that a layout's runs share, which they can since each holds the queue. It only grows.
class Workspace {
 public:
  const DeviceBuffer& of_reals(const Context& context, std::size_t count) const {
    const std::size_t bytes = count * bytes_of(context.precision);
    if (buffer_.bytes < bytes) buffer_ = context.hardware->gpu->allocate(bytes);
    return buffer_;
  }

 private:
  mutable DeviceBuffer buffer_;
};

class Partitioned {
 public:
  Partitioned(const Context& batch_context, const Settings& settings) : context(batch_context) {
    const int items = settings.at("items");
    const int chunk_rows = settings.at("rows");
    const Kernel& kernel =
        compile<partitioned_cl>(context, "partitioned", items, chunk_rows,
                                context.shape.interleaved ? " -DINTERLEAVED" : "");
    Pass pass = context.shape.interleaved ? abreast(items, chunk_rows, settings.at("abreast"))
                                          : in_line(items, chunk_rows);
    pass.leaf_rows = static_cast<float>(chunk_rows);
    levels_.push_back({&kernel, static_cast<Word>(items), pass, {}});
    while (pass.pieces > levels_.back().items) {
      const auto tiles = static_cast<Word>(pieces_of(pass.pieces, link_items));
      pass = {.leaves = pass.pieces,
              .pieces = tiles > 1 ? tiles : 0,
              .span = link_items,
              .tiles = tiles,
              .leaf_rows = pass.leaf_rows * static_cast<float>(pass.span)};
      levels_.push_back(
          {&compile<partitioned_cl>(context, "partitioned", link_items, 4, " -DOF_LINKS"),
           link_items,
           pass,
           {}});
    }
  }

  void launch(const Batch& batch, const DeviceBuffer& values, const Operands& operands) const {
    const auto nodes = [&](std::size_t level) -> const DeviceBuffer& {
      const std::size_t node_words = context.pivots ? 11 : 7;
      return levels_[level].links.of_reals(context,
                                           node_words * levels_[level].pass.pieces * batch.columns);
    };
    const auto run = [&](std::size_t level, bool finishes) {
      Pass pass = levels_[level].pass;
      pass.finishes = finishes ? 1 : 0;
      if (finishes && level + 1 == levels_.size()) pass.top_span = power_of_two_for(pass.pieces);
      operands.queue->launch(*levels_[level].kernel, std::size_t{pass.tiles} * batch.columns,
                             levels_[level].items,
                             {by_value(batch), by_value(pass), values, operands.device_b,
                              operands.device_x, nodes(level > 0 ? level - 1 : 0), nodes(level)});
    };
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      if (levels_[level].pass.pieces > 0) run(level, false);
    }
    for (std::size_t level = levels_.size(); level-- > 0;) run(level, true);
  }

  static SearchSpace space(const Context& context, Index /*columns*/) {
    const Shape& shape = context.shape;
    // A chunk must fit a work-item's registers, and a tile's diagonal 48 KiB of local memory.
    SearchSpace space{
        "gpu.partitioned", {{"items", {32, 64, 128, 256, 512}}, {"rows", {4, 8}}}, {}};
    if (context.precision == Precision::f32) space.parameters[1].values.push_back(16);
    if (shape.interleaved) space.parameters.push_back({"abreast", {4, 8, 16, 32}});
    // Small work-groups hide each other's barriers. Large ones save launches, or a second read.
    const std::int64_t wanted = shape.interleaved ? std::int64_t{4} * shape.rows : shape.rows;
    const int fitting = wanted > 4096 ? 128 : std::max<int>(128, power_of_two_for(wanted) / 8);
    for (const int items : {fitting, fitting == 256 ? 128 : 256, fitting == 512 ? 128 : 512}) {
      space.starts.push_back({{"items", items}, {"rows", 8}});
      if (shape.interleaved) space.starts.back()["abreast"] = wanted > 4096 ? 16 : 4;
    }
    // Pivoting fills the registers, and shorter chunks need fewer.
    if (context.pivots) {
      space.starts.push_back(space.starts.front());
      space.starts.back()["rows"] = 4;
    }
    return space;
  }

  Context context;

 private:
  static constexpr Word link_items = 256;

  struct Level {
    const Kernel* kernel;
    Word items;
    Pass pass;
    Workspace links;
  };

  /// A tile is a run of the rows as they lie in memory.
  [[nodiscard]] Pass in_line(Word items, Word chunk_rows) const {
    const auto rows = static_cast<Word>(context.shape.rows);
    const Word capacity = items * chunk_rows;
    Pass pass{.span = items, .tile_rows = rows > capacity ? capacity : capacity / rows * rows};
    pass.tiles = static_cast<Word>(pieces_of(context.shape.size(), pass.tile_rows));
    if (rows > capacity) pass.pieces = pass.tiles;
    // Where systems end with a subtree, nothing above it needs joining.
    if (capacity % rows == 0) pass.span = std::max<Word>(rows / chunk_rows, 1);
    return pass;
  }

  /// A tile is the same rows of neighbouring systems, `least` of them or more.
  [[nodiscard]] Pass abreast(Word items, Word chunk_rows, Word least) const {
    const Shape& shape = context.shape;
    const std::int64_t chunks = pieces_of(shape.rows, chunk_rows);
    Pass pass{.span = std::min(power_of_two_for(chunks),
                               items / std::min(least, power_of_two_for(shape.systems)))};
    const std::int64_t parts = pieces_of(chunks, pass.span);
    pass.tiles = static_cast<Word>(parts * pieces_of(shape.systems, items / pass.span));
    if (parts > 1) pass.pieces = static_cast<Word>(parts * shape.systems);
    return pass;
  }

  std::vector<Level> levels_;
};

class Systems {
 public:
  Systems(const Context& batch_context, const Settings& settings)
      : context(batch_context),
        items_(settings.at("items")),
        kernel_(&compile<systems_cl>(context, "systems", 0, settings.at("rows"))) {}

  void launch(const Batch& batch, const DeviceBuffer& values, const Operands& operands) const {
    const std::size_t tail_words = context.pivots ? 3 : 1;
    operands.queue->launch(
        *kernel_, pieces_of(std::int64_t{batch.systems} * batch.columns, items_), items_,
        {by_value(batch), values, operands.device_b, operands.device_x,
         tails_.of_reals(context, tail_words * context.shape.size() * batch.columns)});
  }

  static SearchSpace space(const Context& context, Index columns) {
    SearchSpace space{"gpu.systems", {{"items", {32, 64, 128, 256}}, {"rows", {4, 8}}}, {}};
    if (std::int64_t{context.shape.systems} * columns >= context.shape.rows) {
      space.starts = {{{"items", 64}, {"rows", 4}}};
    }
    return space;
  }

  Context context;

 private:
  int items_;
  const Kernel* kernel_;
  Workspace tails_;
};

class Cyclic {
 public:
  Cyclic(const Context& batch_context, const Settings& settings)
      : context(batch_context), items_(settings.at("items")) {
    if (context.pivots) refuse_plan("cyclic reduction doesn't pivot");
    if (context.shape.rows > items_ * item_rows) refuse_plan("a system must fit a work-group");
    kernel_ = &compile<cyclic_cl>(context, "cyclic", items_, item_rows);
  }

  void launch(const Batch& batch, const DeviceBuffer& values, const Operands& operands) const {
    const std::int64_t tiles = pieces_of(batch.systems, items_ * item_rows / batch.rows);
    operands.queue->launch(*kernel_, tiles * batch.columns, items_,
                           {by_value(batch), values, operands.device_b, operands.device_x});
  }

  static SearchSpace space(const Context& context, Index /*columns*/) {
    SearchSpace space{"gpu.cyclic", {{"items", {32, 64, 128, 256}}}, {}};
    if (!context.pivots && context.shape.rows <= 256 * item_rows) space.starts = {{{"items", 256}}};
    return space;
  }

  Context context;

 private:
  static constexpr int item_rows = 4;

  int items_;
  const Kernel* kernel_ = nullptr;
};

template <class Setup>
constexpr Variant variant_of(std::string_view name) {
  return {name, Setup::space, SetupLayout<Setup, DeviceStage<Setup>>::make};
}

}  // namespace

extern const Variant gpu_partitioned = variant_of<Partitioned>("gpu.partitioned");
extern const Variant gpu_systems = variant_of<Systems>("gpu.systems");
extern const Variant gpu_cyclic = variant_of<Cyclic>("gpu.cyclic");

}  // namespace sktune::tridiagonal
