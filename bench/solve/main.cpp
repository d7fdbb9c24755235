// Times triangular solves beside their peers, and prints a line of JSON for each matrix.
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "bench/solve/ours.h"
#include "kernels/stopwatch.h"

namespace sktune::bench {
namespace {

struct Options {
  std::vector<std::string> files;
  EngineOptions engine{.background_tuning = false};
  bool upper = false;
  bool single = false;
  bool resident_only = false;
  Index columns = 1;
  Effort effort = Effort::normal;
};

/// A shared machine's speed changes from moment to moment, so solvers that are quick take turns.
Figures in_rounds(const std::function<void(Figures&)>& time_all) {
  constexpr double seconds = 1;
  constexpr int most_rounds = 5;
  std::map<std::string, std::vector<double>> samples;
  const Stopwatch stopwatch;
  for (int rounds = 1; true; ++rounds) {
    Figures round;
    time_all(round);
    for (const auto& [name, figure] : round) samples[name].push_back(figure);
    const bool has_middle = rounds % 2 == 1;
    if (rounds == most_rounds ||
        (has_middle && stopwatch.seconds() * (rounds + 2) / rounds > seconds))
      break;
  }
  Figures medians;
  for (const auto& [name, each] : samples) medians[name] = median(each);
  return medians;
}

void run(const Options& options) {
  Engine engine(options.engine);
  Hardware hardware(options.engine.device, options.engine.threads);
  for (const std::filesystem::path file : options.files) {
    const System system(file, options.upper, options.single ? Precision::f32 : Precision::f64,
                        options.columns, hardware.team);
    Figures figures;
    const auto [plans, time_plans] =
        options.resident_only ? tune_resident(system, hardware, options.effort)
                              : tune_ours(system, engine, hardware, options.effort, figures);
    figures.merge(in_rounds([&](Figures& round) {
      time_plans(round);
      if (!options.resident_only) time_serial(system, round);
#ifdef SKTUNE_HAS_MKL
      if (!options.resident_only) time_mkl(system, round);
#endif
#ifdef SKTUNE_HAS_CUSPARSE
      if (hardware.gpu) time_cusparse(system, options.resident_only, round);
#endif
    }));
    const Machine& machine = engine.machine();
    const Index rows = system.pattern().rows;
    const Index entries = system.pattern().entries();
    std::cout << nlohmann::json{{"matrix", file.stem()},
                                {"rows", rows},
                                {"entries", entries},
                                {"levels", system.sweep->all_levels().end},
                                {"csr_bytes", (sizeof(Index) * (rows + 1 + entries)) +
                                                  (bytes_of(system.precision) * entries)},
                                {"machine",
                                 fmt::format("{}, {} threads, {} {}", machine.cpu, machine.threads,
                                             machine.gpu, machine.driver)},
                                {"figures", figures},
                                {"plans", plans}}
              << '\n'
              << std::flush;
  }
}

}  // namespace
}  // namespace sktune::bench

int main(int argc, char** argv) try {
  using sktune::Effort;
  sktune::bench::Options options;
  CLI::App app("Times triangular solves beside cuSPARSE, MKL and a serial loop.");
  app.add_option("files", options.files, "Lower triangles")->required();
  app.add_option("--db", options.engine.database, "A scratch database")->required();
  app.add_option("--device", options.engine.device);
  app.add_option("--threads", options.engine.threads);
  app.add_option("--rhs-count", options.columns);
  app.add_flag("--upper", options.upper, "Solve with the transposes");
  app.add_flag("--f32", options.single);
  app.add_flag("--resident-only", options.resident_only, "Leave out all that runs on the CPU");
  app.add_option("--effort", options.effort)
      ->transform(CLI::CheckedTransformer(std::map<std::string, Effort>{
          {"quick", Effort::quick}, {"normal", Effort::normal}, {"patient", Effort::patient}}));
  CLI11_PARSE(app, argc, argv);
  spdlog::set_default_logger(spdlog::stderr_logger_mt("bench"));
  spdlog::set_level(spdlog::level::warn);
  sktune::bench::run(options);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
