// cpu.sell: the slices of slices.h, a row to each SIMD lane. Highway compiles the kernel once for
// each instruction set.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "kernels/product/cpu/team_layout.h"
#include "kernels/product/slices.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/product/cpu/sell_variant.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sktune::product::HWY_NAMESPACE {
namespace {

namespace simd = hwy::HWY_NAMESPACE;

template <Form form>
HWY_INLINE std::uint32_t offset_of(const std::uint16_t* words, std::size_t lane) {
  if constexpr (form == Form::narrow) return words[lane];
  std::uint32_t offset = 0;
  std::memcpy(&offset, words + (2 * lane), sizeof offset);
  return offset;
}

/// The x of one register's lanes, from `first` on. It is put together from single loads, since
/// some processors take twice as long over a gather instruction.
template <Form form, class Tag, class Real, std::size_t... Lane>
HWY_INLINE auto fetch(Tag tag, const Real* x, const std::uint16_t* words, std::size_t first,
                      std::index_sequence<Lane...> /*lanes*/) {
  if constexpr (form == Form::diagonal) {
    return simd::LoadU(tag, x + first);
  } else {
    using Register [[gnu::vector_size(sizeof...(Lane) * sizeof(Real))]] = Real;
    const Register lanes{x[offset_of<form>(words, first + Lane)]...};
    return simd::LoadU(tag, reinterpret_cast<const Real*>(&lanes));
  }
}

template <Form form, bool IsMasked, class Real, class Sums>
HWY_INLINE void add_step(const Real* values, const Real* x, const std::uint16_t* words,
                         std::uint64_t mask, Sums& sums) {
  constexpr simd::ScalableTag<Real> tag;
  constexpr std::size_t width = simd::MaxLanes(tag);
#pragma GCC unroll 8
  for (std::size_t lane = 0; lane < slice_lanes; lane += width) {
    auto factors = fetch<form>(tag, x, words, lane, std::make_index_sequence<width>());
    if constexpr (IsMasked) {
      const auto bits = std::bit_cast<std::array<std::uint8_t, 8>>(mask >> lane);
      factors = simd::IfThenElseZero(simd::LoadMaskBits(tag, bits.data()), factors);
    }
    sums[lane / width] = simd::MulAdd(simd::Load(tag, values + lane), factors, sums[lane / width]);
  }
}

template <Form form, class Real>
HWY_INLINE void sum_slice(const Sliced& sliced, const Slice& slice, const Job<Real>& job,
                          std::size_t prefetch_steps, bool streams, Real* results) {
  constexpr simd::ScalableTag<Real> tag;
  constexpr std::size_t width = simd::MaxLanes(tag);
  constexpr auto offset_words = static_cast<std::size_t>(form);
  const Real* values = job.values + (std::size_t{slice.first_step} * slice_lanes);
  const std::uint16_t* words =
      sliced.offsets.data() + (std::size_t{slice.first_offset} * slice_lanes);

  simd::Vec<decltype(tag)> sums[slice_lanes / width];
#pragma GCC unroll 8
  for (auto& sum : sums) sum = simd::Zero(tag);
  for (const Step step : std::span(sliced.steps).subspan(slice.first_step, slice.steps)) {
    if (prefetch_steps != 0) {
#pragma GCC unroll 4
      for (std::size_t lane = 0; lane < slice_lanes; lane += 64 / sizeof(Real)) {
        __builtin_prefetch(values + (prefetch_steps * slice_lanes) + lane);
      }
      if (offset_words != 0)
        __builtin_prefetch(words + (prefetch_steps * slice_lanes * offset_words));
    }
    const Real* x = job.x + step.base;
    if (step.mask == ~std::uint32_t{0}) {
      add_step<form, false>(values, x, words, step.mask, sums);
    } else {
      add_step<form, true>(values, x, words, step.mask, sums);
    }
    values += slice_lanes;
    words += slice_lanes * offset_words;
  }
#pragma GCC unroll 8
  for (std::size_t lane = 0; lane < slice_lanes; lane += width) {
    if (streams) {
      simd::Stream(sums[lane / width], tag, results + lane);
    } else {
      simd::StoreU(sums[lane / width], tag, results + lane);
    }
  }
}

template <class Real>
void multiply_typed(const Sliced& sliced, Index rows, Index first, Index end, int prefetch,
                    bool may_stream, const Job<Real> job) {
  const bool is_plain = sliced.rows.empty() && job.alpha == 1 && job.beta == 0;
  may_stream &= std::bit_cast<std::uintptr_t>(job.y) % HWY_MAX_BYTES == 0;
  for (Index index = first; index < end; ++index) {
    const Slice& slice = sliced.slices[index];
    const Index position = index * slice_lanes;
    const Index lanes = std::min(slice_lanes, rows - position);
    std::array<Real, slice_lanes> sums;
    Real* results = is_plain && lanes == slice_lanes ? job.y + position : sums.data();
    const bool streams = may_stream && results != sums.data();
    switch (static_cast<Form>(slice.form)) {
      case Form::diagonal:
        sum_slice<Form::diagonal>(sliced, slice, job, prefetch, streams, results);
        break;
      case Form::narrow:
        sum_slice<Form::narrow>(sliced, slice, job, prefetch, streams, results);
        break;
      case Form::wide:
        sum_slice<Form::wide>(sliced, slice, job, prefetch, streams, results);
    }
    for (Index lane = 0; results == sums.data() && lane < lanes; ++lane) {
      job.store(sliced.rows.empty() ? position + lane : sliced.rows[position + lane], sums[lane]);
    }
  }
  if (may_stream) hwy::FlushStream();
}

}  // namespace

void multiply_slices(const Sliced& sliced, Index rows, Index first, Index end, int prefetch,
                     bool streams, const AnyJob& job) {
  if (const auto* single = std::get_if<Job<float>>(&job)) {
    multiply_typed(sliced, rows, first, end, prefetch, streams, *single);
  } else {
    multiply_typed(sliced, rows, first, end, prefetch, streams, std::get<Job<double>>(job));
  }
}

}  // namespace sktune::product::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sktune::product {

HWY_EXPORT(multiply_slices);

namespace {

class SellLayout : public TeamLayout {
 public:
  SellLayout(const Context& context, const Settings& settings)
      : TeamLayout(context, settings),
        sliced_(make_slices(context, settings.at("window"))),
        prefetch_(settings.at("prefetch")),
        streams_(settings.at("stream") != 0) {
    keep_sources(std::move(sliced_.sources));
    std::int64_t work = 0;
    for (Index end = 1; end <= std::ssize(sliced_.slices); ++end) {
      work += std::int64_t{slice_lanes} * (sliced_.slices[end - 1].steps + 1);
      if (work < piece_entries && end < std::ssize(sliced_.slices)) continue;
      add_piece(std::exchange(work, 0));
      first_slices_.push_back(end);
    }
  }

 private:
  void multiply(Index piece, const AnyJob& job) const override {
    HWY_DYNAMIC_DISPATCH(multiply_slices)
    (sliced_, pattern().rows, first_slices_[piece], first_slices_[piece + 1], prefetch_, streams_,
     job);
  }

  Sliced sliced_;
  int prefetch_;
  bool streams_;  ///< Writes y past the caches, and so without reading it first.
  std::vector<Index> first_slices_{0};
};

SearchSpace space(const Context& context, Index columns) {
  return with_threads({"cpu.sell",
                       {{"stream", {0, 1}}, {"prefetch", {0, 8, 24}}, sorting_windows()},
                       {{{"stream", 0}, {"prefetch", 8}, {"window", context.sorting_window}}}},
                      context, columns);
}

std::unique_ptr<Layout> arrange(const Context& context, LevelRange /*levels*/,
                                const Settings& settings) {
  return std::make_unique<SellLayout>(context, settings);
}

}  // namespace

extern const Variant cpu_sell{"cpu.sell", space, arrange};

}  // namespace sktune::product
#endif
