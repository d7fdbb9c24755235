// cpu.reference; cpu.csr, which gives each thread a fixed share of whole rows; and cpu.balanced,
// which also cuts long rows. All three work on the pattern and the values as they are.
#include <array>

#include "kernels/product/cpu/team_layout.h"
#include "kernels/product/reference.h"

namespace sktune::product {
namespace {

/// Each lane is a sum of its own, so that a long row doesn't wait for one addition after another.
template <int Lanes, class Real>
[[gnu::always_inline]] inline Real sum_of(const Job<Real>& job, const Index* columns,
                                          std::int64_t entry, std::int64_t end) {
  std::array<Real, Lanes> sums{};
  for (; entry + Lanes <= end; entry += Lanes) {
#pragma GCC unroll 8
    for (int lane = 0; lane < Lanes; ++lane) {
      sums[lane] += job.values[entry + lane] * job.x[columns[entry + lane]];
    }
  }
#pragma GCC unroll 8
  for (int lane = 1; lane < Lanes; ++lane) sums[0] += sums[lane];
  for (; entry < end; ++entry) sums[0] += job.values[entry] * job.x[columns[entry]];
  return sums[0];
}

template <int Lanes, class Real>
void multiply_tile(const Pattern& pattern, const Tile tile, const Job<Real> job) {
  const Index* columns = pattern.column_indices.data();
  const Index* offsets = pattern.row_offsets.data();
  if (tile.partial != Tile::whole_rows) {
    job.partials[tile.partial] = sum_of<8>(job, columns, tile.first_entry, tile.end_entry);
    return;
  }
  for (Index row = tile.first_row; row < tile.end_row; ++row) {
    job.store(row, sum_of<Lanes>(job, columns, offsets[row], offsets[row + 1]));
  }
}

class CsrLayout : public TeamLayout {
 public:
  CsrLayout(const Context& context, const Settings& settings, bool is_balanced)
      : TeamLayout(context, settings), lanes_(settings.at("lanes")) {
    Tiling tiling = cut_into_tiles(pattern(), piece_entries, is_balanced);
    tiles_ = std::move(tiling.tiles);
    for (const Tile& tile : tiles_) {
      add_piece(tile.end_entry - tile.first_entry + (2 * (tile.end_row - tile.first_row)));
    }
    if (is_balanced) balance(std::move(tiling.long_rows));
  }

 private:
  void multiply(Index piece, const AnyJob& any) const override {
    std::visit(
        [&](const auto& job) {
          if (lanes_ == 1) return multiply_tile<1>(pattern(), tiles_[piece], job);
          if (lanes_ == 2) return multiply_tile<2>(pattern(), tiles_[piece], job);
          return multiply_tile<4>(pattern(), tiles_[piece], job);
        },
        any);
  }

  int lanes_;
  Buffer<Tile> tiles_;
};

template <bool IsBalanced>
SearchSpace space(const Context& context, Index columns) {
  const bool has_long_rows = context.pattern->entries() / 12 > context.pattern->rows;
  return with_threads({IsBalanced ? "cpu.balanced" : "cpu.csr",
                       {{"lanes", {1, 2, 4}}},
                       {{{"lanes", has_long_rows ? 4 : 1}}}},
                      context, columns);
}

template <bool IsBalanced>
std::unique_ptr<Layout> arrange(const Context& context, LevelRange /*levels*/,
                                const Settings& settings) {
  return std::make_unique<CsrLayout>(context, settings, IsBalanced);
}

class ReferenceStage : public Stage {
 public:
  ReferenceStage(const Pattern& pattern, const ValueArray& values)
      : pattern_(&pattern), values_(&values) {}

  [[nodiscard]] bool run(const Operands& operands) const override {
    return multiply_rows(
        *pattern_, *values_,
        {operands.columns, operands.b, operands.x, operands.alpha, operands.beta, operands.x});
  }

 private:
  const Pattern* pattern_;
  const ValueArray* values_;
};

class ReferenceLayout : public Layout {
 public:
  explicit ReferenceLayout(const Context& context) : pattern_(context.pattern) {}

  [[nodiscard]] std::unique_ptr<Stage> bind(const ValueArray& values) const override {
    return std::make_unique<ReferenceStage>(*pattern_, values);
  }

 private:
  std::shared_ptr<const Pattern> pattern_;
};

}  // namespace

extern const Variant cpu_reference{
    "cpu.reference",
    [](const Context&, Index) { return SearchSpace{"cpu.reference", {}, {Settings()}}; },
    [](const Context& context, LevelRange, const Settings&) -> std::unique_ptr<Layout> {
      return std::make_unique<ReferenceLayout>(context);
    }};
extern const Variant cpu_csr{"cpu.csr", space<false>, arrange<false>};
extern const Variant cpu_balanced{"cpu.balanced", space<true>, arrange<true>};

}  // namespace sktune::product
