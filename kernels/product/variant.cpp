#include "kernels/product/variant.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

namespace sktune::product {

extern const Variant cpu_reference, cpu_csr, cpu_balanced, cpu_ellpack, cpu_sell, gpu_csr,
    gpu_balanced, gpu_ellpack, gpu_sell;

namespace {

constexpr auto table = std::to_array<std::pair<const Variant*, Storage>>({
    {&cpu_reference, Storage::automatic},
    {&cpu_sell, Storage::sell},
    {&cpu_csr, Storage::csr},
    {&cpu_balanced, Storage::csr},
    {&cpu_ellpack, Storage::ellpack_r},
    {&gpu_sell, Storage::sell},
    {&gpu_balanced, Storage::csr},
    {&gpu_csr, Storage::csr},
    {&gpu_ellpack, Storage::ellpack_r},
});

}  // namespace

std::vector<const Variant*> variants_for(const Context& context) {
  std::vector<const Variant*> variants;
  for (const auto& [variant, storage] : table) {
    if (context.storage == Storage::automatic || context.storage == storage) {
      variants.push_back(variant);
    }
  }
  return runnable(std::move(variants), context);
}

std::unique_ptr<Layout> lay_out(const Context& context, const Segment& segment) {
  std::vector<const Variant*> variants = variants_for(context);
  variants.push_back(&cpu_reference);
  return lay_out_checked(variants, context, segment);
}

Index longest_row(const Pattern& pattern) {
  Index longest = 0;
  for (Index row = 0; row < pattern.rows; ++row) {
    longest = std::max(longest, pattern.row_offsets[row + 1] - pattern.row_offsets[row]);
  }
  return longest;
}

bool is_fair_padding(const Pattern& pattern, std::int64_t places) {
  constexpr std::int64_t free_places = 1 << 16;
  return places <= std::min<std::int64_t>((std::int64_t{4} * pattern.entries()) + free_places,
                                          std::numeric_limits<Index>::max());
}

void check_padding(const Pattern& pattern, std::int64_t places, std::string_view storage) {
  if (is_fair_padding(pattern, places)) return;
  refuse_plan(fmt::format("{} would pad {} entries to {}, since the rows differ so much in length",
                          storage, pattern.entries(), places));
}

}  // namespace sktune::product
