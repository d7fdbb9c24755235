// The variants that give each SIMD lane rows of its own. Highway compiles them once for each
// instruction set.
//
// cpu.lanes: a lane sweeps down a whole system and back.
// cpu.partitioned: a lane condenses a piece of a system to a link. Once the links are solved it
// does so again, with the rows now in the cache, and finishes.
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "kernels/tridiagonal/cpu/job.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/tridiagonal/cpu/simd_variants.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sktune::tridiagonal::HWY_NAMESPACE {
namespace {

constexpr int vector_bytes = std::max(16, HWY_MAX_BYTES);

#include "kernels/tridiagonal/cpu/methods.h"
// Bundles build on the methods' types.
#include "kernels/tridiagonal/cpu/bundle.h"

/// `poison` is a sum of zero times each result.
template <class Value>
HWY_INLINE bool is_clean(Value poison) {
  bool clean = true;
  for (std::size_t lane = 0; lane < sizeof poison / sizeof poison[0]; ++lane) {
    clean &= poison[lane] == 0;
  }
  return clean;
}

/// Several bundles take turns, chunk by chunk. That hides their divisions, and in an interleaved
/// batch it makes longer runs of memory.
template <class Method, class Real>
bool sweep_bundles(const Job<Real>& job, int abreast, std::int64_t first, std::int64_t end) {
  using Value = Vector<Real>;
  struct Sweeper {
    Bundle<Real> bundle;
    typename Method::Carry carry;
    Value carried, next, second;
  };
  struct Swept {
    typename Method::Tail tail;
    Value rhs;
  };
  const Index rows = job.shape.rows;
  const auto chunks = static_cast<Index>(pieces_of(rows, chunk_rows));
  abreast = static_cast<int>(std::min<std::int64_t>(abreast, end - first));
  auto* sweepers = scratch<Sweeper>(abreast);
  auto* swept = scratch<Swept, 1>(std::size_t{chunk_rows} * chunks * abreast);
  const Value least = Method::least_pivot(job.tolerance, rows);
  Value poison{};
  for (; first < end && is_clean(poison); first += abreast) {
    const auto count = static_cast<int>(std::min<std::int64_t>(abreast, end - first));
    for (int turn = 0; turn < count; ++turn) {
      new (sweepers + turn)
          Sweeper{{job, rows, first + turn, abreast}, Method::first_carry(), {}, {}, {}};
    }
    // The step that takes in a row finishes the one before it.
    Swept* own = swept;
    for (Index chunk = 0; chunk < chunks; ++chunk) {
      for (Sweeper& sweeper : std::span(sweepers, count)) {
        typename Method::Row block[chunk_rows];
        sweeper.bundle.read(chunk * chunk_rows, block);
        auto carry = sweeper.carry;
        Value carried = sweeper.carried;
        for (const auto& row : block) {
          const auto step = Method::factor(&carry, row, least);
          *own++ = {step.tail, Method::forward(step, &carried, row.rhs)};
        }
        sweeper.carry = carry;
        sweeper.carried = carried;
      }
    }
    for (Sweeper& sweeper : std::span(sweepers, count)) {
      const auto step = Method::factor(&sweeper.carry, Method::idle_row(), least);
      const Value rhs = Method::forward(step, &sweeper.carried, Value());
      sweeper.next = Method::backward(step.tail, rhs, Value(), Value());
    }
    for (Index chunk = chunks - 1; chunk >= 0; --chunk) {
      for (int turn = count - 1; turn >= 0; --turn) {
        Value next = sweepers[turn].next;
        Value second = sweepers[turn].second;
        Value x[chunk_rows];
        for (int k = chunk_rows - 1; k >= 0; --k) {
          --own;
          x[k] = next;
          next = Method::backward(own->tail, own->rhs, next, second);
          second = x[k];
        }
        sweepers[turn].next = next;
        sweepers[turn].second = second;
        sweepers[turn].bundle.write(chunk * chunk_rows, x);
        // Even a zero coefficient hands on what is not finite, so the last unknown speaks for all.
        poison += 0 * x[0];
      }
    }
  }
  return is_clean(poison);
}

/// Cyclic reduction on every `stride`th of the first `count` nodes. The whole's link ends in the
/// first, and each cut in the node to its right.
template <class Method, class Real>
HWY_NOINLINE void rise(typename Method::Node* nodes, std::int64_t count, std::int64_t stride,
                       Real tolerance, Index node_rows) {
  for (std::int64_t reach = stride; reach < count; reach *= 2) {
    const auto least = Method::least_pivot(tolerance, 2 * reach * node_rows);
    for (auto* left = nodes; left + reach < nodes + count; left += 2 * reach) {
      typename Method::Cut cut;
      left->link = Method::join(left->link, left[reach].link, &cut, least);
      left[reach].cut = cut;
    }
  }
}

/// From the whole's ends, in the first node, to those of every `stride`th.
template <class Method>
HWY_NOINLINE void fall(typename Method::Node* nodes, std::int64_t count, std::int64_t stride) {
  for (auto reach = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(count - 1));
       reach >= stride; reach /= 2) {
    for (auto* left = nodes; left + reach < nodes + count; left += 2 * reach) {
      left[reach].ends = Method::split(left[reach].cut, &left->ends);
    }
  }
}

template <template <class, class> class MethodOf, class Real>
class Partition {
 public:
  Partition(const Job<Real>& job, Index span, Team& team, int threads)
      : job_(&job),
        span_(static_cast<Index>(
            std::min<std::int64_t>(span, pieces_of(job.shape.rows, chunk_rows)))),
        piece_rows_(span_ * chunk_rows),
        parts_(pieces_of(job.shape.rows, piece_rows_)),
        chains_(std::int64_t{job.shape.systems} * job.columns),
        blocks_(pieces_of(parts_, block_links)),
        links_(scratch<typename Single::Node, 2>(parts_ * chains_)),
        team_(&team),
        threads_(threads) {}

  [[nodiscard]] bool solve() const {
    const std::int64_t bundles = Bundle<Real>::count(*job_, piece_rows_);
    const int link_threads = parts_ * chains_ > 2 * block_links ? threads_ : 1;
    return share(&Partition::condense, threads_, bundles) &&
           share(&Partition::raise_blocks, link_threads, blocks_ * chains_) &&
           share(&Partition::solve_tops, link_threads, chains_) &&
           share(&Partition::lower_blocks, link_threads, blocks_ * chains_) &&
           share(&Partition::finish, threads_, bundles);
  }

 private:
  using Value = Vector<Real>;
  using Wide = MethodOf<Real, Value>;
  using Single = MethodOf<Real, Real>;
  using Phase = bool (Partition::*)(std::int64_t, std::int64_t) const;

  /// A system's links are joined in blocks, so that threads share that work too.
  static constexpr std::int64_t block_links = 128;

  [[nodiscard]] bool share(Phase phase, int threads, std::int64_t count) const {
    return share_out(
        *job_, *team_, threads, count,
        [this, phase](std::int64_t first, std::int64_t end) { return (this->*phase)(first, end); });
  }

  /// Both passes call this one function, so they choose the same pivots.
  HWY_NOINLINE void condense_bundle(const Bundle<Real>& bundle, typename Wide::Chunk* chunks,
                                    int chunk_step, typename Wide::Node* tree) const {
    const Value least = Wide::least_pivot(job_->tolerance, chunk_rows);
    for (Index chunk = 0; chunk < span_; ++chunk) {
      typename Wide::Row rows[chunk_rows];
      bundle.read(chunk * chunk_rows, rows);
      tree[chunk].link = Wide::condense(rows, chunks + (chunk * chunk_step), least);
    }
    rise<Wide>(tree, span_, 1, job_->tolerance, chunk_rows);
  }

  bool condense(std::int64_t first, std::int64_t end) const {
    auto* tree = scratch<typename Wide::Node>(span_);
    typename Wide::Chunk unused;
    Value poison{};
    for (; first < end && is_clean(poison); ++first) {
      const Bundle<Real> bundle(*job_, piece_rows_, first, 1);
      condense_bundle(bundle, &unused, 0, tree);
      for (std::size_t word = 0; word < sizeof tree->link / sizeof(Value); ++word) {
        const Value value = reinterpret_cast<const Value*>(tree)[word];
        poison += 0 * value;
        for (int lane = 0; lane < bundle.lanes; ++lane) words_of(bundle, lane)[word] = value[lane];
      }
    }
    return is_clean(poison);
  }

  bool raise_blocks(std::int64_t first, std::int64_t end) const {
    for (; first < end; ++first) {
      const auto nodes = block(first);
      rise<Single>(nodes.data(), std::ssize(nodes), 1, job_->tolerance, piece_rows_);
    }
    return true;
  }

  bool solve_tops(std::int64_t first, std::int64_t end) const {
    for (auto* top = links_ + (first * parts_); first < end; ++first, top += parts_) {
      rise<Single>(top, parts_, block_links, job_->tolerance, piece_rows_);
      top->ends = Single::close(top->link, Single::least_pivot(job_->tolerance, job_->shape.rows));
      fall<Single>(top, parts_, block_links);
    }
    return true;
  }

  bool lower_blocks(std::int64_t first, std::int64_t end) const {
    for (; first < end; ++first) fall<Single>(block(first).data(), std::ssize(block(first)), 1);
    return true;
  }

  bool finish(std::int64_t first, std::int64_t end) const {
    auto* tree = scratch<typename Wide::Node>(span_);
    auto* chunks = scratch<typename Wide::Chunk, 1>(span_);
    Value poison{};
    for (; first < end; ++first) {
      const Bundle<Real> bundle(*job_, piece_rows_, first, 1);
      condense_bundle(bundle, chunks, 1, tree);
      for (std::size_t word = 0; word < sizeof tree->ends / sizeof(Value); ++word) {
        Value value{};
        for (int lane = 0; lane < bundle.lanes; ++lane) value[lane] = words_of(bundle, lane)[word];
        reinterpret_cast<Value*>(tree)[word] = value;
      }
      fall<Wide>(tree, span_, 1);
      for (Index chunk = 0; chunk < span_; ++chunk) {
        Value x[chunk_rows];
        Wide::expand(chunks + chunk, tree[chunk].ends, x);
        poison += (0 * x[0]) + (0 * x[1]);  // Each other unknown goes into one of these.
        bundle.write(chunk * chunk_rows, x);
      }
    }
    return is_clean(poison);
  }

  [[nodiscard]] Real* words_of(const Bundle<Real>& bundle, int lane) const {
    return reinterpret_cast<Real*>(links_ + bundle.piece(lane));
  }

  [[nodiscard]] std::span<typename Single::Node> block(std::int64_t index) const {
    const std::int64_t first = index % blocks_ * block_links;
    return {links_ + (index / blocks_ * parts_) + first,
            static_cast<std::size_t>(std::min(block_links, parts_ - first))};
  }

  const Job<Real>* job_;
  Index span_;  ///< The chunks of a piece.
  Index piece_rows_;
  std::int64_t parts_;   ///< The pieces of a system.
  std::int64_t chains_;  ///< Of links: one for each system and column.
  std::int64_t blocks_;  ///< Of a chain.
  typename Single::Node* links_;
  Team* team_;
  int threads_;
};

template <template <class, class> class MethodOf, class Real>
bool solve_by(const Job<Real>& job, const HostSetup& setup) {
  Team& team = setup.context.hardware->team;
  if (setup.span > 0)
    return Partition<MethodOf, Real>(job, setup.span, team, setup.threads).solve();
  return share_out(job, team, setup.threads, Bundle<Real>::count(job, job.shape.rows),
                   [&](std::int64_t first, std::int64_t end) {
                     return sweep_bundles<MethodOf<Real, Vector<Real>>>(job, setup.abreast, first,
                                                                        end);
                   });
}

template <class Real>
bool solve_typed(const HostSetup& setup, const Buffer<Real>& values, const Operands& operands,
                 Mode mode) {
  const Job<Real> job(setup.context, values, operands, mode);
  return setup.context.pivots ? solve_by<Pivoting>(job, setup) : solve_by<Dominant>(job, setup);
}

}  // namespace

bool solve_in_lanes(const HostSetup& setup, const ValueArray& values, const Operands& operands,
                    Mode mode) {
  const auto* single = std::get_if<Buffer<float>>(&values);
  return single != nullptr ? solve_typed(setup, *single, operands, mode)
                           : solve_typed(setup, std::get<Buffer<double>>(values), operands, mode);
}

}  // namespace sktune::tridiagonal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sktune::tridiagonal {

HWY_EXPORT(solve_in_lanes);

namespace {

/// It keeps no factors: they would take longer to read than the lanes take to make them.
class LaneStage : public BatchStage {
 public:
  LaneStage(const HostSetup& setup, const ValueArray& values) : setup_(&setup), values_(&values) {}

  [[nodiscard]] bool solve(const Operands& operands, Mode mode) const override {
    return HWY_DYNAMIC_DISPATCH(solve_in_lanes)(*setup_, *values_, operands, mode);
  }

 private:
  const HostSetup* setup_;
  const ValueArray* values_;
};

SearchSpace lanes_space(const Context& context, Index columns) {
  const Shape& shape = context.shape;
  SearchSpace space{"cpu.lanes", {{"abreast", {1, 2, 4, 8, 16, 32, 64}}}, {}};
  // Its scratch holds whole systems, and should stay in the second-level cache.
  if (std::int64_t{shape.systems} * columns >= 4 && shape.rows <= 8192) {
    const int fitting = std::clamp<int>(std::bit_floor(8192U / shape.rows), 1, 32);
    space.starts = {{{"abreast", shape.interleaved ? fitting : std::min(fitting, 2)}}};
  }
  return with_threads(std::move(space), context, shape.size() * columns);
}

SearchSpace partitioned_space(const Context& context, Index columns) {
  SearchSpace space{"cpu.partitioned", {{"span", {2, 4, 8, 16, 32, 64}}}, {}};
  if (context.shape.rows >= 128) space.starts = {{{"span", context.shape.rows < 4096 ? 4 : 16}}};
  return with_threads(std::move(space), context, context.shape.size() * columns);
}

using LaneLayout = SetupLayout<HostSetup, LaneStage>;

}  // namespace

extern const Variant cpu_lanes{"cpu.lanes", lanes_space, LaneLayout::make};
extern const Variant cpu_partitioned{"cpu.partitioned", partitioned_space, LaneLayout::make};

}  // namespace sktune::tridiagonal
#endif
