#include "kernels/product/product_operation.h"

#include <algorithm>

#include "kernels/product/ellpack.h"
#include "kernels/product/multiplier.h"
#include "kernels/product/product_problem.h"
#include "kernels/product/slices.h"
#include "sktune/error.h"

namespace sktune::product {

ProductOperation::ProductOperation(Context context) : context_(std::move(context)) {
  const Pattern& pattern = *context_.pattern;
  if (pattern.rows > 0) levels_.push_back({pattern.rows, pattern.entries()});
  const auto [window, places] = choose_window(context_);
  context_.sorting_window = window;
  // One lane works through a whole row, and everyone waits for the longest.
  suits_slices_ = places <= std::int64_t{pattern.entries()} * 5 / 4 && longest_row(pattern) <= 512;
  try {
    if (context_.storage == Storage::sell) check_padding(pattern, places, "sliced ELLPACK");
    if (context_.storage == Storage::ellpack_r) {
      check_padding(pattern, ellpack_places(pattern), "ELLPACK-R");
    }
  } catch (const Error& error) {
    throw Error(Code::invalid_argument, "UNSUITABLE_FORMAT", error.cause());
  }
}

std::optional<Choice> ProductOperation::likeliest(Side side, Index columns) const {
  for (const Variant* variant : variants_for(context_)) {
    SearchSpace space = variant->space(context_, columns);
    if (space.starts.empty() || space.variant == "cpu.reference") continue;
    const bool is_passed_over = context_.storage == Storage::automatic && !suits_slices_ &&
                                space.variant.ends_with(".sell");
    Choice choice{std::move(space.variant), std::move(space.starts.front())};
    if (choice.side() == side && !is_passed_over) return choice;
  }
  return std::nullopt;
}

// Round figures for a server's cores and a data-centre GPU. Only the copies count against the GPU.
Plan ProductOperation::estimate(Index columns) const {
  if (levels_.empty()) return {};
  const Pattern& pattern = *context_.pattern;
  const double cpu_seconds = 0.7e-9 * pattern.entries() * columns / context_.hardware->team.size();
  const double gpu_seconds = 25e-6 + (0.02e-9 * static_cast<double>(bytes_of(context_.precision)) *
                                      (pattern.rows + pattern.columns) * columns);
  const std::optional<Choice> on_gpu = likeliest(Side::gpu, columns);
  const bool takes_gpu = on_gpu && context_.hardware->gpu->has_warps() && gpu_seconds < cpu_seconds;
  return {{{0, 1}, takes_gpu ? *on_gpu : likeliest(Side::cpu, columns).value()}};
}

Plan ProductOperation::reference() const {
  if (levels_.empty()) return {};
  return {{{0, 1}, {"cpu.reference", {}}}};
}

std::shared_ptr<const Schedule> ProductOperation::schedule(const Plan& plan) const {
  return std::make_shared<MultiplierSchedule>(context_, plan);
}

std::unique_ptr<Problem> ProductOperation::problem(Index columns) const {
  return make_problem(context_, columns);
}

}  // namespace sktune::product
