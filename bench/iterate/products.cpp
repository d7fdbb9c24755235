// The tuner's best all-CPU plan beside MKL, and its best all-GPU plan beside cuSPARSE with the
// vectors resident for both.
#include <fmt/format.h>

#include <cmath>
#include <filesystem>
#include <map>

#include "bench/iterate/suites.h"
#include "kernels/product/product_operation.h"
#include "tuner/tuner.h"

namespace sktune::bench {
namespace {

struct Timing {
  std::string plan;
  double seconds = 0;
  double moved_bytes = 0;  ///< On a GPU: the layout, its values, x and y.
};

Timing time_best(Side side, const TuningRecord& record, const product::Context& context,
                 const Sparse& matrix, const Vector& x) {
  const auto best = std::ranges::find(record.race, name_of(side), &RaceResult::devices);
  const Segment segment = parse_plan(best->plan, 1).front();
  Device* gpu = side == Side::gpu ? context.hardware->gpu.get() : nullptr;
  const std::size_t bytes_before = gpu != nullptr ? gpu->allocated_bytes() : 0;
  const auto layout = lay_out(context, segment);
  const auto stage = layout->bind(*matrix.values);

  Vector y(matrix.pattern->rows, NAN);
  Operands operands;
  operands.b = std::as_bytes(std::span(x));
  operands.x = std::as_writable_bytes(std::span(y));
  Contender ours{[&] { static_cast<void>(stage->run(operands)); }, [] {}, [&] { return y; }};
  Timing timing{best->plan.substr(best->plan.find(segment.choice.variant))};
  if (gpu == nullptr) {
    timing.seconds = time_product(matrix, x, ours, context.hardware->team);
    return timing;
  }
  operands.device_b = gpu->upload(operands.b);
  operands.device_x = gpu->upload(operands.x);
  timing.moved_bytes = static_cast<double>(gpu->allocated_bytes() - bytes_before);
  Queue queue = gpu->take_queue();
  operands.queue = &queue;
  ours.wait = [&] { static_cast<void>(queue.wait()); };
  ours.result = [&] {
    queue.read(operands.device_x, 0, operands.x);
    ours.wait();
    return y;
  };
  timing.seconds = time_product(matrix, x, ours, context.hardware->team);
  return timing;
}

}  // namespace

void run_products(const Options& options) {
  const Peers& peers = options.peers;
  Hardware hardware(options.engine.device, options.engine.threads);
  fmt::print("{}, {} threads\n", cpu_model(), hardware.team.size());
  if (hardware.gpu) fmt::print("{}\n", hardware.gpu->info().name);
  if (peers.copy_bytes_per_second)
    fmt::print("copies {:.0f} GB/s\n", 1e-9 * peers.copy_bytes_per_second());
  fmt::print(
      "\n| Matrix | Entries | Side | sktune, µs | Peer, µs | Ratio | GB/s as CSR | GB/s moved | "
      "Plan |\n"
      "|---|--:|---|--:|--:|--:|--:|--:|---|\n");
  std::map<Side, std::vector<double>> ratios;
  for (const std::string& name : options.names.empty() ? product_names() : options.names) {
    const Sparse matrix = product_problem(name, options.scale);
    const Pattern& pattern = *matrix.pattern;
    const Vector x = random_vector(pattern.columns, 1);
    const product::ProductOperation operation({matrix.pattern, Precision::f64, &hardware});
    Pace pace;
    for (const TuningRecord& record : tune(operation, {}, options.effort, pace)) {
      const Side side = record.key.location == name_of(Location::host) ? Side::cpu : Side::gpu;
      const Timing ours = time_best(side, record, operation.context(), matrix, x);
      const auto peer =
          side == Side::cpu ? peers.mkl_product_seconds : peers.cusparse_product_seconds;
      const double peer_seconds = peer != nullptr ? peer(matrix, x, hardware.team) : NAN;
      if (peer != nullptr) ratios[side].push_back(peer_seconds / ours.seconds);
      const double csr_bytes =
          (12.0 * pattern.entries()) + (12.0 * pattern.rows) + (8.0 * pattern.columns);
      fmt::print(
          "| {} | {} | {} | {:.1f} | {:.1f} | {:.2f} | {:.0f} | {} | {} |\n",
          std::filesystem::path(name).filename().string(), pattern.entries(), name_of(side),
          1e6 * ours.seconds, 1e6 * peer_seconds, peer_seconds / ours.seconds,
          1e-9 * csr_bytes / ours.seconds,
          side == Side::gpu ? fmt::format("{:.0f}", 1e-9 * ours.moved_bytes / ours.seconds) : "",
          ours.plan);
    }
  }
  for (const auto& [side, each] : ratios) {
    double logarithms = 0;
    for (const double ratio : each) logarithms += std::log(ratio);
    fmt::print("\nGeometric mean beside {}: {:.2f}\n", side == Side::cpu ? "MKL" : "cuSPARSE",
               std::exp(logarithms / static_cast<double>(each.size())));
  }
}

}  // namespace sktune::bench
