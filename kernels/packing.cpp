#include "kernels/packing.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "matrix/pattern.h"

namespace sktune {

std::optional<ValueArray> pack(std::span<const Source> sources, const ValueArray& values,
                               Team& team) {
  return std::visit(
      [&]<class Real>(const Buffer<Real>& reals) -> std::optional<ValueArray> {
        Buffer<Real> packed(sources.size() + packed_slack);
        std::fill(packed.end() - packed_slack, packed.end(), 0);
        std::atomic<bool> accurate = true;
        const auto fill = [&](std::int64_t first, std::int64_t end) {
          for (std::int64_t place = first; place < end; ++place) {
            const Source source = sources[place];
            if (source < minus_one_source) {
              packed[place] = reals[source];
            } else if (source < reciprocal_mark) {
              packed[place] = static_cast<Index>(source - zero_source);
            } else {
              packed[place] = 1 / reals[source - reciprocal_mark];
              if (!std::isnormal(packed[place])) accurate = false;
            }
          }
        };
        team.for_pieces(std::ssize(sources), 1 << 15, fill);
        if (!accurate) return std::nullopt;
        return packed;
      },
      values);
}

}  // namespace sktune
