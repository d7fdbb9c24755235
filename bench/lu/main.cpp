// Times a refactorization and a solve beside their peers, and prints a line of JSON for each
// matrix.
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>

#include "bench/lu/sequence.h"
#include "proto/transport.h"

namespace sktune::bench {
namespace {

struct Options {
  std::vector<std::filesystem::path> files;
  EngineOptions engine{.background_tuning = false};
  bool is_quick = false;
  std::set<std::string> solvers{"sktune", "klu", "cusolver", "cudss"};
};

nlohmann::json measure(const Options& options, Engine& engine, const std::filesystem::path& file) {
  Team alone(1);
  const Sequence sequence(file, alone);
  Figures figures;
  std::string plans;
  if (options.solvers.contains("sktune")) {
    time_ours(sequence, engine, options.is_quick ? Effort::quick : Effort::normal, figures, plans);
  }
  const auto time_peer = [&](const std::string& peer, const std::function<void()>& time) {
    try {
      if (options.solvers.contains(peer)) time();
    } catch (const std::runtime_error& error) {
      spdlog::warn("{} on {}: {}", peer, file.string(), error.what());
    }
  };
  time_peer("klu", [&] { time_klu(sequence, figures); });
#ifdef SKTUNE_HAS_CUSOLVER
  time_peer("cusolver",
            [&] { time_cusolver(sequence, factor(sequence, engine)->factors(), figures); });
#endif
#ifdef SKTUNE_HAS_CUDSS
  time_peer("cudss", [&] { time_cudss(sequence, figures); });
#endif
  const Machine& machine = engine.machine();
  const std::string name = file.filename();
  return {{"matrix", name.substr(0, name.find('.'))},
          {"rows", sequence.pattern->rows},
          {"entries", sequence.pattern->entries()},
          {"machine", fmt::format("{}, {} threads, {} {}", machine.cpu, machine.threads,
                                  machine.gpu, machine.driver)},
          {"figures", figures},
          {"plans", plans}};
}

}  // namespace
}  // namespace sktune::bench

int main(int argc, char** argv) try {
  sktune::bench::Options options;
  CLI::App app("Times a refactorization and a solve beside KLU, cusolverRf and cuDSS.");
  app.add_option("files", options.files, "Square matrices")->required();
  app.add_option("--db", options.engine.database, "A scratch database")->required();
  app.add_option("--device", options.engine.device);
  app.add_option("--threads", options.engine.threads);
  app.add_flag("--quick", options.is_quick, "Tune with the least effort");
  app.add_option("--solvers", options.solvers, "So that the slow ones can run on spare cores")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(options.solvers));
  CLI11_PARSE(app, argc, argv);
  spdlog::set_default_logger(spdlog::stderr_logger_mt("bench"));
  spdlog::set_level(spdlog::level::warn);
  sktune::wire::keep_read_buffers_mapped();  // As in the daemon, it spares page faults.
  sktune::Engine engine(options.engine);
  for (const auto& file : options.files) {
    std::cout << sktune::bench::measure(options, engine, file) << '\n' << std::flush;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
