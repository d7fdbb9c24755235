#include "kernels/packing.h"

#include <algorithm>
#include <atomic>
#include <cmath>

namespace sktune {

ValueArray gather(const ValueArray& values, std::span<const Index> sources, Team& team) {
  return std::visit(
      [&]<class Real>(const Buffer<Real>& reals) -> ValueArray {
        Buffer<Real> gathered(sources.size());
        team.for_pieces(std::ssize(sources), 1 << 16, [&](std::int64_t first, std::int64_t end) {
          for (auto place = first; place < end; ++place) gathered[place] = reals[sources[place]];
        });
        return gathered;
      },
      values);
}

std::optional<ValueArray> pack(std::span<const Source> sources, const ValueArray& values,
                               Team& team, ValueArray spare) {
  return std::visit(
      [&]<class Real>(const Buffer<Real>& reals) -> std::optional<ValueArray> {
        Buffer<Real> packed;
        if (auto* memory = std::get_if<Buffer<Real>>(&spare)) packed.swap(*memory);
        packed.resize(sources.size() + packed_slack);
        std::fill(packed.end() - packed_slack, packed.end(), 0);
        std::atomic<bool> accurate = true;
        const auto fill = [&](std::int64_t first, std::int64_t end) {
          const Real* const from = reals.data();
          Real* to = packed.data() + first;
#pragma GCC unroll 4
          for (const Source source : sources.subspan(first, end - first)) {
            if (source < minus_one_source) [[likely]] {
              *to = from[source];
            } else if (source < reciprocal_mark) {
              *to = static_cast<Index>(source - zero_source);
            } else {
              *to = 1 / from[source - reciprocal_mark];
              if (!std::isnormal(*to)) accurate = false;
            }
            ++to;
          }
        };
        team.for_pieces(std::ssize(sources), 1 << 15, fill);
        if (!accurate) return std::nullopt;
        return packed;
      },
      values);
}

}  // namespace sktune
