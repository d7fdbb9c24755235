// The costs here are round figures for a server's core and a data-centre GPU. They only have to
// tell apart choices that differ severalfold; tuning settles the rest.
#include "kernels/triangular/estimate.h"

#include <algorithm>

namespace sktune::triangular {
namespace {

/// For an entry, while the matrix is in cache, and twice that otherwise. A row counts as two more.
constexpr double cpu_entry_seconds = 0.45e-9;
constexpr double cached_entries = 1e6;
constexpr double team_start_seconds = 6e-6;
constexpr double team_level_seconds = 0.3e-6;
constexpr double team_efficiency = 0.4;

constexpr double gpu_start_seconds = 20e-6;
constexpr double gpu_level_seconds = 0.17e-6;
constexpr double gpu_entry_seconds = 0.015e-9;
constexpr double copy_byte_seconds = 0.02e-9;
constexpr double upload_entry_seconds = 1.5e-9;

}  // namespace

Choice estimate_choice(const Context& context, Index columns) {
  const double work = static_cast<double>(context.sweep->pattern().entries()) * columns;
  const double levels = context.sweep->all_levels().end;
  const double threads = context.hardware->team.size();
  const double vector_bytes =
      static_cast<double>(bytes_of(context.precision)) * context.sweep->rows() * columns;
  const double cpu_work = work + (2.0 * context.sweep->rows() * columns);
  const double cpu_seconds = cpu_work * cpu_entry_seconds * (cpu_work > cached_entries ? 2 : 1);
  const Device* gpu = context.hardware->gpu.get();

  Choice best;
  double best_seconds = 0;
  const auto variants = variants_for(context);
  const auto consider = [&](std::string_view name, double seconds) {
    const auto variant = std::ranges::find(variants, name, &Variant::name);
    if (variant == variants.end() || (!best.variant.empty() && seconds >= best_seconds)) return;
    const std::vector<Settings> starts = (*variant)->space(context, columns).starts;
    if (starts.empty()) return;
    best = {std::string(name), starts.front()};
    best_seconds = seconds;
  };
  consider("cpu.single", cpu_seconds / std::min<double>(threads, columns));
  consider("cpu.team", team_start_seconds + (levels * team_level_seconds) +
                           (cpu_seconds / (1 + (team_efficiency * (threads - 1)))));
  if (gpu != nullptr && gpu->has_warps()) {
    const double new_entries = context.values_change ? context.sweep->pattern().entries() : 0;
    consider("gpu.tiles", gpu_start_seconds + (new_entries * upload_entry_seconds) +
                              (levels * gpu_level_seconds) + (work * gpu_entry_seconds) +
                              (2 * vector_bytes * copy_byte_seconds));
  }
  return best;
}

}  // namespace sktune::triangular
