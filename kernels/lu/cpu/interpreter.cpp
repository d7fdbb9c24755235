// Runs the tasks of program.h. Highway compiles this file once for each instruction set.
#include <algorithm>
#include <array>
#include <cstring>

#include "kernels/lu/cpu/program.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/lu/cpu/interpreter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sktune::lu::HWY_NAMESPACE {
namespace {

namespace simd = hwy::HWY_NAMESPACE;

/// The lists are read once and come from far out in the cache, in runs too short for the hardware's
/// prefetcher. The next run follows each, so reading past the end is no waste.
template <class Item, class Body>
HWY_INLINE void stream(std::span<const Item> items, const Body& body) {
  constexpr std::size_t bytes_ahead = 1024;
  constexpr std::size_t group = 4;
  std::size_t next = 0;
  for (; next + group <= items.size(); next += group) {
    __builtin_prefetch(reinterpret_cast<const char*>(&items[next]) + bytes_ahead);
#pragma GCC unroll 4
    for (std::size_t offset = 0; offset < group; ++offset) body(items[next + offset]);
  }
  for (; next < items.size(); ++next) body(items[next]);
}

template <class Real>
HWY_INLINE void subtract_products(Real* targets, const Real* panels,
                                  std::span<const Product> products) {
  stream(products, [=](const Product& product) HWY_ATTR {
    targets[product.target] -= panels[product.left] * panels[product.right];
  });
}

template <class Real>
HWY_INLINE void load_inputs(Real* targets, const Real* inputs, std::span<const Load> loads) {
  stream(loads, [=](const Load& load) HWY_ATTR { targets[load.target] = inputs[load.input]; });
}

/// One tile in aligned scratch, whose columns are whole vectors long.
template <class Real>
class TileWorker {
 public:
  TileWorker(const Frame& frame, Real* panels) : frame_(frame), panels_(panels) {}

  void begin(Index index, const Real* inputs) {
    const Structure& structure = *frame_.structure;
    tile_ = &structure.tiles[index];
    node_ = &structure.nodes[tile_->node];
    for (Index column = 0; column < node_->width; ++column) {
      for (Index row = 0; row < tile_->rows; row += lanes)
        simd::Store(zero(), tag, at(row, column));
    }
    const Index* indices =
        &structure.indices[node_->panels[tile_->side].first_index + tile_->first_row];
    std::uint8_t* const tile_row_of = frame_.tile_row_of;
    for (Index row = 0, rows = tile_->rows; row < rows; ++row) tile_row_of[indices[row]] = row;
    load_inputs(scratch_.data(), inputs, structure.loads.of(index));
    subtract_products(scratch_.data(), panels_, structure.products.of(index));
  }

  void update(const Update& update) {
    Index row = 0;
    for (; update.rows - row > 2 * lanes; row += 3 * lanes) update_strip<3>(update, row);
    if (update.rows - row > lanes) {
      update_strip<2>(update, row);
    } else if (update.rows > row) {
      update_strip<1>(update, row);
    }
  }

  void finish() {
    const Panel& block = node_->panels[lower_side];
    const Real* const diagonal = panels_ + block.first_place;
    if (tile_->side == upper_side) {
      solve_rows<false>(0, diagonal, block.height, 1);
    } else if (tile_->first_row > 0) {
      solve_rows<true>(0, diagonal, 1, block.height);
    } else {
      solve_rows<true>(factor_block(), scratch_.data(), 1, tile_rows);
    }
    const Panel& panel = node_->panels[tile_->side];
    for (Index column = 0; column < node_->width; ++column) {
      std::memcpy(panels_ + panel.first_place + (column * panel.height) + tile_->first_row,
                  at(0, column), tile_->rows * sizeof(Real));
    }
  }

 private:
  static constexpr simd::ScalableTag<Real> tag{};
  static constexpr Index lanes = simd::MaxLanes(tag);
  using Vector = simd::Vec<simd::ScalableTag<Real>>;

  HWY_INLINE static Vector zero() { return simd::Zero(tag); }
  HWY_INLINE Real* at(Index row, Index column) { return &scratch_[(column * tile_rows) + row]; }

  /// Where some rows of an update go. Lanes past its end hold whatever followed in the panel.
  template <int Vectors>
  struct Strip {
    const Real* left;
    const Index* indices;
    Index rows;
    std::array<Index, Vectors> starts;  ///< Of a whole vector of adjacent rows, or else -1.
  };

  template <int Vectors>
  HWY_INLINE void update_strip(const Update& update, Index row) {
    const Index* const indices = frame_.structure->indices.data();
    Strip<Vectors> strip{
        panels_ + update.left + row, indices + update.first_row_index + row, update.rows - row, {}};
#pragma GCC unroll 3
    for (Index part = 0; part < Vectors; ++part) {
      const Index start = frame_.tile_row_of[strip.indices[part * lanes]];
      const Index last = (part * lanes) + lanes - 1;
      const bool is_adjacent =
          last < strip.rows && frame_.tile_row_of[strip.indices[last]] == start + lanes - 1;
      strip.starts[part] = is_adjacent ? start : -1;
    }
    const Real* const right = panels_ + update.right;
    const Index* const columns = indices + update.first_column_index;
    Index column = 0;
    for (; column + 4 <= update.columns; column += 4) {
      update_block<Vectors, 4>(update, strip, right + column, columns + column);
    }
    for (; column < update.columns; ++column) {
      update_block<Vectors, 1>(update, strip, right + column, columns + column);
    }
  }

  /// Three vectors by four columns fill AVX2's sixteen registers.
  template <int Vectors, int Columns>
  HWY_INLINE void update_block(const Update& update, const Strip<Vectors>& strip, const Real* right,
                               const Index* columns) {
    Vector sums[Vectors * Columns];
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = zero();
    const Real* left = strip.left;
    for (Index step = update.depth; step > 0; --step) {
      Vector lefts[Vectors];
#pragma GCC unroll 3
      for (int part = 0; part < Vectors; ++part)
        lefts[part] = simd::LoadU(tag, left + (part * lanes));
#pragma GCC unroll 12
      for (int item = 0; item < Vectors * Columns; ++item) {
        sums[item] =
            simd::MulAdd(lefts[item % Vectors], simd::Set(tag, right[item / Vectors]), sums[item]);
      }
      left += update.left_stride;
      right += update.right_stride;
    }

    Real* targets[Columns];
#pragma GCC unroll 4
    for (int column = 0; column < Columns; ++column) {
      targets[column] = at(0, columns[column] - node_->first);
    }
#pragma GCC unroll 3
    for (int part = 0; part < Vectors; ++part) {
      if (strip.starts[part] >= 0) {
#pragma GCC unroll 4
        for (int column = 0; column < Columns; ++column) {
          Real* const target = targets[column] + strip.starts[part];
          simd::StoreU(simd::Sub(simd::LoadU(tag, target), sums[(column * Vectors) + part]), tag,
                       target);
        }
        continue;
      }
      HWY_ALIGN Real spilled[Columns][lanes];
#pragma GCC unroll 4
      for (int column = 0; column < Columns; ++column) {
        simd::Store(sums[(column * Vectors) + part], tag, spilled[column]);
      }
      const Index count = std::min(lanes, strip.rows - (part * lanes));
      for (Index lane = 0; lane < count; ++lane) {
        const Index row = frame_.tile_row_of[strip.indices[(part * lanes) + lane]];
#pragma GCC unroll 4
        for (int column = 0; column < Columns; ++column)
          targets[column][row] -= spilled[column][lane];
      }
    }
  }

  /// Dense elimination in the vectors that hold the diagonal block. Returns the rows done.
  Index factor_block() {
    const Index width = node_->width;
    const Index rows = (width + lanes - 1) / lanes * lanes;
    for (Index pivot = 0; pivot < width; ++pivot) {
      Real& value = *at(pivot, pivot);
      value = frame_.job->rule.applied_to(value);
      const Vector reciprocal = simd::Set(tag, 1 / value);
      for (Index row = (pivot + 1) / lanes * lanes; row < rows; row += lanes) {
        const auto is_below = simd::Gt(simd::Iota(tag, row), simd::Set(tag, pivot));
        const Vector entries = simd::Load(tag, at(row, pivot));
        const Vector multipliers = simd::IfThenElseZero(is_below, simd::Mul(entries, reciprocal));
        simd::Store(simd::IfThenElse(is_below, multipliers, entries), tag, at(row, pivot));
        for (Index column = pivot + 1; column < width; ++column) {
          simd::Store(simd::NegMulAdd(multipliers, simd::Set(tag, *at(pivot, column)),
                                      simd::Load(tag, at(row, column))),
                      tag, at(row, column));
        }
      }
    }
    return rows;
  }

  /// X = X / T for the rows from `row` on, with T upper triangular and given by its strides.
  template <bool Divides>
  void solve_rows(Index row, const Real* triangle, Index row_stride, Index column_stride) {
    if (!Divides && node_->width == 1) return;
    for (; row + (5 * lanes) < tile_->rows; row += 6 * lanes) {
      solve_strip<Divides, 6>(row, triangle, row_stride, column_stride);
    }
    for (; row + lanes < tile_->rows; row += 2 * lanes) {
      solve_strip<Divides, 2>(row, triangle, row_stride, column_stride);
    }
    if (row < tile_->rows) solve_strip<Divides, 1>(row, triangle, row_stride, column_stride);
  }

  template <bool Divides, int Vectors>
  HWY_INLINE void solve_strip(Index row, const Real* triangle, Index row_stride,
                              Index column_stride) {
    for (Index column = 0; column < node_->width; ++column) {
      Vector sums[Vectors];
#pragma GCC unroll 6
      for (int part = 0; part < Vectors; ++part) {
        sums[part] = simd::Load(tag, at(row + (part * lanes), column));
      }
      const Real* entry = triangle + (column * column_stride);
      for (Index step = 0; step < column; ++step, entry += row_stride) {
#pragma GCC unroll 6
        for (int part = 0; part < Vectors; ++part) {
          sums[part] = simd::NegMulAdd(simd::Load(tag, at(row + (part * lanes), step)),
                                       simd::Set(tag, *entry), sums[part]);
        }
      }
      const Vector reciprocal = simd::Set(tag, Divides ? 1 / *entry : 1);
#pragma GCC unroll 6
      for (int part = 0; part < Vectors; ++part) {
        simd::Store(simd::Mul(sums[part], reciprocal), tag, at(row + (part * lanes), column));
      }
    }
  }

  const Frame& frame_;
  Real* panels_;
  const Tile* tile_ = nullptr;
  const Node* node_ = nullptr;
  alignas(64) std::array<Real, std::size_t{tile_rows} * max_width> scratch_;
};

void await(Frame& frame, const Step& step) {
  for (std::uint32_t task = std::max(step.first, frame.known_finished); task < step.end; ++task) {
    spin_until([&] { return frame.finished[task].load(std::memory_order_acquire); });
    if (task == frame.known_finished) ++frame.known_finished;
  }
}

template <class Real>
void interpret(Frame& frame, std::uint32_t task, const Real* inputs) {
  const Program& program = *frame.program;
  const PivotRule rule = frame.job->rule;
  Real* const panels = reinterpret_cast<Real*>(frame.job->panels.data());
  TileWorker<Real> worker(frame, panels);
  for (auto index = program.task_offsets[task]; index < program.task_offsets[task + 1]; ++index) {
    const Step step = program.steps[index];
    const auto part = [&](const auto& items) {
      return std::span(items.data() + step.first, items.data() + step.end);
    };
    switch (step.action) {
      case Action::clear:
        std::memset(panels + step.first, 0, (step.end - step.first) * sizeof(Real));
        break;
      case Action::load:
        load_inputs(panels, inputs, part(program.loads));
        break;
      case Action::multiply:
        subtract_products(panels, panels, part(program.products));
        break;
      case Action::boost:
        if (rule.boost == 0) break;
        for (const Place place : part(program.pivots))
          panels[place] = rule.applied_to(panels[place]);
        break;
      case Action::divide:
        stream(part(program.divisions), [=](const Division& division) HWY_ATTR {
          panels[division.target] /= panels[division.pivot];
        });
        break;
      case Action::begin_tile:
        worker.begin(static_cast<Index>(step.first), inputs);
        break;
      case Action::update_tile:
        for (const Update& update : part(frame.structure->updates.items)) worker.update(update);
        break;
      case Action::finish_tile:
        worker.finish();
        break;
      case Action::await:
        await(frame, step);
        break;
    }
  }
}

}  // namespace

void execute_here(Frame& frame, std::uint32_t task) {
  if (const auto* floats = std::get_if<Buffer<float>>(frame.job->inputs)) {
    interpret(frame, task, floats->data());
  } else {
    interpret(frame, task, std::get<Buffer<double>>(*frame.job->inputs).data());
  }
}

}  // namespace sktune::lu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sktune::lu {

HWY_EXPORT(execute_here);

void execute(Frame& frame, std::uint32_t task) {
  HWY_DYNAMIC_DISPATCH(execute_here)(frame, task);
}

}  // namespace sktune::lu
#endif
