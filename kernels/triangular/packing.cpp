#include "kernels/triangular/packing.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <numeric>

namespace sktune::triangular {

std::optional<ValueArray> pack(std::span<const Source> sources, const ValueArray& values,
                               Team* team) {
  return std::visit(
      [&]<class Real>(const Buffer<Real>& reals) -> std::optional<ValueArray> {
        Buffer<Real> packed(sources.size() + packed_slack);
        std::fill(packed.end() - packed_slack, packed.end(), 0);
        std::atomic<bool> accurate = true;
        const auto fill = [&](std::int64_t first, std::int64_t end) {
          for (std::int64_t place = first; place < end; ++place) {
            const Source source = sources[place];
            if (source < zero_source) {
              packed[place] = reals[source];
            } else if (source == zero_source || source == one_source) {
              packed[place] = source == one_source ? 1 : 0;
            } else {
              packed[place] = 1 / reals[source - reciprocal_mark];
              if (!std::isnormal(packed[place])) accurate = false;
            }
          }
        };
        if (team == nullptr) {
          fill(0, std::ssize(sources));
        } else {
          team->for_pieces(std::ssize(sources), 1 << 16, fill);
        }
        if (!accurate) return std::nullopt;
        return packed;
      },
      values);
}

std::vector<Index> stable_order(std::span<const std::uint64_t> keys) {
  std::vector<Index> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  if (std::ranges::is_sorted(keys)) return order;

  // A radix sort, on just the bytes in which the keys differ.
  const std::uint64_t least = std::ranges::min(keys);
  std::uint64_t varying = 0;
  for (const std::uint64_t key : keys) varying |= key - least;
  std::vector<Index> sorted(keys.size());
  for (int shift = 0; shift < 64; shift += 8) {
    if (((varying >> shift) & 255) == 0) continue;
    const auto digit = [&](std::uint64_t key) { return ((key - least) >> shift) & 255; };
    std::array<Index, 257> next{};
    for (const std::uint64_t key : keys) ++next[digit(key) + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    for (const Index item : order) sorted[next[digit(keys[item])]++] = item;
    order.swap(sorted);
  }
  return order;
}

}  // namespace sktune::triangular
