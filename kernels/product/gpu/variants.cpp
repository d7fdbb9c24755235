// The kernels of product.cl as variants: gpu.csr with some lanes a row, gpu.balanced for skewed
// rows, gpu.ellpack and gpu.sell.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <optional>

#include "kernels/product/ellpack.h"
#include "kernels/product/gpu/product.cl.h"
#include "kernels/product/slices.h"
#include "kernels/product/tiles.h"

namespace sktune::product {
namespace {

constexpr int warp_lanes = 32;
constexpr int tile_items = 128;

/// Some vectors of a run, which one pass over the matrix serves.
struct Bundle {
  const Operands& operands;
  const DeviceBuffer& values;
  Index first = 0;
  Index count = 0;
};

class DeviceLayout : public Layout {
 public:
  [[nodiscard]] std::unique_ptr<Stage> bind(const ValueArray& values) const final;

  void enqueue(const DeviceBuffer& values, const Operands& operands) const {
    for (Index first = 0; first < operands.columns; first += width_) {
      enqueue_bundle({operands, values, first, std::min(width_, operands.columns - first)});
    }
  }

 protected:
  DeviceLayout(Context context, const Settings& settings)
      : context_(std::move(context)), width_(settings.at("width")), depth_(settings.at("depth")) {}

  virtual void enqueue_bundle(const Bundle& bundle) const = 0;

  [[nodiscard]] Device& device() const { return *context_.hardware->gpu; }
  [[nodiscard]] const Pattern& pattern() const { return *context_.pattern; }
  template <class Item>
  [[nodiscard]] DeviceBuffer upload(const Buffer<Item>& items) const {
    return device().upload(std::as_bytes(std::span(items)));
  }
  /// Without these, the values are used as they are.
  void keep_sources(Buffer<Source> sources) { sources_ = std::move(sources); }

  [[nodiscard]] const Kernel& kernel(const std::string& name) const {
    return device().kernel(
        product_cl, name, context_.precision,
        fmt::format("-DWIDTH={} -DDEPTH={} -DTILE_ITEMS={}", width_, depth_, tile_items),
        width_ > 2 ? 512 : 1024);
  }

  void launch(const Kernel& kernel, std::size_t items, std::size_t group_items,
              const Bundle& bundle, const auto&... own_arguments) const {
    const Operands& operands = bundle.operands;
    operands.queue->launch(
        kernel, (items + group_items - 1) / group_items, group_items,
        {operands.device_b, operands.device_x, pattern().rows, pattern().columns, bundle.first,
         bundle.count, KernelArgument(operands.alpha, context_.precision),
         KernelArgument(operands.beta, context_.precision), bundle.values, own_arguments...});
  }

  /// Without warps of its own, a device's work-group stands in for one.
  [[nodiscard]] int group_items() const { return device().has_warps() ? 128 : warp_lanes; }

 private:
  Context context_;
  Index width_;
  int depth_;
  std::optional<Buffer<Source>> sources_;
};

class DeviceStage : public Stage {
 public:
  DeviceStage(const DeviceLayout& layout, DeviceBuffer values)
      : layout_(&layout), values_(std::move(values)) {}

  [[nodiscard]] bool run(const Operands& operands) const override {
    layout_->enqueue(values_, operands);
    return true;
  }

 private:
  const DeviceLayout* layout_;
  DeviceBuffer values_;
};

std::unique_ptr<Stage> DeviceLayout::bind(const ValueArray& values) const {
  const auto packed = sources_ ? pack(*sources_, values, context_.hardware->team) : std::nullopt;
  return std::make_unique<DeviceStage>(
      *this,
      std::visit([&](const auto& reals) { return upload(reals); }, packed ? *packed : values));
}

class CsrLayout : public DeviceLayout {
 public:
  CsrLayout(const Context& context, const Settings& settings)
      : DeviceLayout(context, settings),
        lane_bits_(std::countr_zero<unsigned>(settings.at("lanes"))) {}

 private:
  void enqueue_bundle(const Bundle& bundle) const override {
    launch(*kernel_, static_cast<std::size_t>(pattern().rows) << lane_bits_, group_items(), bundle,
           offsets_, indices_, lane_bits_);
  }

  int lane_bits_;
  const Kernel* kernel_ = &kernel("multiply_csr");
  DeviceBuffer offsets_ = upload(pattern().row_offsets);
  DeviceBuffer indices_ = upload(pattern().column_indices);
};

class BalancedLayout : public DeviceLayout {
 public:
  BalancedLayout(const Context& context, const Settings& settings)
      : DeviceLayout(context, settings) {
    const Tiling tiling = cut_into_tiles(pattern(), tile_items * settings.at("depth"), true);
    Buffer<std::uint16_t> ends(pattern().rows);
    for (const Tile& tile : tiling.tiles) {
      for (Index row = tile.first_row; row < tile.end_row; ++row) {
        ends[row] = pattern().row_offsets[row + 1] - tile.first_entry;
      }
    }
    tiles_ = upload(tiling.tiles);
    ends_ = upload(ends);
    long_rows_ = upload(tiling.long_rows);
    partials_ =
        device().allocate(bytes_of(context.precision) * tiling.partials() * settings.at("width"));
    if (!tiling.long_rows.empty()) finish_ = &kernel("finish_long_rows");
  }

 private:
  void enqueue_bundle(const Bundle& bundle) const override {
    launch(*kernel_, tiles_.bytes / sizeof(Tile) * tile_items, tile_items, bundle, tiles_, ends_,
           indices_, partials_);
    if (finish_ == nullptr) return;
    launch(*finish_, long_rows_.bytes / sizeof(LongRow) * warp_lanes, warp_lanes, bundle,
           long_rows_, partials_);
  }

  const Kernel* kernel_ = &kernel("multiply_tiles");
  const Kernel* finish_ = nullptr;
  DeviceBuffer indices_ = upload(pattern().column_indices);
  DeviceBuffer tiles_;
  DeviceBuffer ends_;
  DeviceBuffer long_rows_;
  DeviceBuffer partials_;
};

class EllpackLayout : public DeviceLayout {
 public:
  EllpackLayout(const Context& context, const Settings& settings)
      : DeviceLayout(context, settings) {
    Ellpack ellpack = make_ellpack(context);
    kernel_ = &kernel("multiply_ellpack");
    stride_ = ellpack.stride;
    lengths_ = upload(ellpack.lengths);
    indices_ = upload(ellpack.columns);
    keep_sources(std::move(ellpack.sources));
  }

 private:
  void enqueue_bundle(const Bundle& bundle) const override {
    launch(*kernel_, pattern().rows, group_items(), bundle, lengths_, indices_, stride_);
  }

  const Kernel* kernel_ = nullptr;
  Index stride_ = 0;
  DeviceBuffer lengths_;
  DeviceBuffer indices_;
};

class SellLayout : public DeviceLayout {
 public:
  SellLayout(const Context& context, const Settings& settings) : DeviceLayout(context, settings) {
    Sliced sliced = make_slices(context, settings.at("window"));
    kernel_ = &kernel("multiply_sell");
    slices_ = upload(sliced.slices);
    steps_ = upload(sliced.steps);
    offsets_ = upload(sliced.offsets);
    order_ = upload(sliced.rows);
    keep_sources(std::move(sliced.sources));
  }

 private:
  void enqueue_bundle(const Bundle& bundle) const override {
    launch(*kernel_, pattern().rows, group_items(), bundle, slices_, steps_, offsets_, order_);
  }

  const Kernel* kernel_ = nullptr;
  DeviceBuffer slices_;
  DeviceBuffer steps_;
  DeviceBuffer offsets_;
  DeviceBuffer order_;
};

/// Adds what every kernel is compiled for to a variant's own parameters and start. A pattern
/// without entries has nothing to upload, and is left to the CPU.
SearchSpace with_shape(SearchSpace space, const Context& context, Index columns,
                       std::vector<int> depths, int depth) {
  space.parameters.push_back({"depth", std::move(depths)});
  space.parameters.push_back({"width", {1, 2, 4, 8}, columns > 1});
  space.starts.front().insert({{"depth", depth}, {"width", columns > 1 ? 4 : 1}});
  if (context.pattern->entries() == 0) space.starts.clear();
  return space;
}

unsigned mean_row_entries(const Context& context) {
  return context.pattern->entries() / std::max(context.pattern->rows, 1);
}

/// Where a lane has a whole row, one round of loads should cover a short one with little to spare.
SearchSpace with_row_shape(SearchSpace space, const Context& context, Index columns) {
  const std::vector depths{2, 4, 5, 7, 8};
  const auto covering =
      std::ranges::upper_bound(depths, static_cast<int>(mean_row_entries(context)));
  return with_shape(std::move(space), context, columns, depths,
                    covering == depths.end() ? depths.back() : *covering);
}

SearchSpace csr_space(const Context& context, Index columns) {
  const int lanes = std::clamp<int>(std::bit_floor(mean_row_entries(context) / 2), 1, warp_lanes);
  return with_shape({"gpu.csr", {{"lanes", {1, 2, 4, 8, 16, 32}}}, {{{"lanes", lanes}}}}, context,
                    columns, {2, 4, 8}, 4);
}

SearchSpace balanced_space(const Context& context, Index columns) {
  return with_shape({"gpu.balanced", {}, {Settings()}}, context, columns, {2, 4, 8}, 8);
}

SearchSpace ellpack_space(const Context& context, Index columns) {
  return with_row_shape({"gpu.ellpack", {}, {Settings()}}, context, columns);
}

SearchSpace sell_space(const Context& context, Index columns) {
  return with_row_shape({"gpu.sell", {sorting_windows()}, {{{"window", context.sorting_window}}}},
                        context, columns);
}

template <class Kind>
std::unique_ptr<Layout> arrange(const Context& context, LevelRange /*levels*/,
                                const Settings& settings) {
  if (context.pattern->entries() == 0) refuse_plan("there are no entries for the GPU");
  return std::make_unique<Kind>(context, settings);
}

}  // namespace

extern const Variant gpu_csr{"gpu.csr", csr_space, arrange<CsrLayout>};
extern const Variant gpu_balanced{"gpu.balanced", balanced_space, arrange<BalancedLayout>};
extern const Variant gpu_ellpack{"gpu.ellpack", ellpack_space, arrange<EllpackLayout>};
extern const Variant gpu_sell{"gpu.sell", sell_space, arrange<SellLayout>};

}  // namespace sktune::product
