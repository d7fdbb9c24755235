// Times products and preconditioned iterations beside their peers, and prints Markdown tables.
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "bench/iterate/suites.h"

int main(int count, char** words) try {
  using namespace sktune;
  bench::Options options;
  CLI::App app("Times products and iterations beside cuSPARSE and MKL.");
  app.fallthrough()->require_subcommand(1, 1);
  app.add_option("--device", options.engine.device);
  app.add_option("--threads", options.engine.threads);
  app.add_option("--scale", options.scale, "Of the generated matrices' rows");
  app.add_option("--effort", options.effort)
      ->transform(CLI::CheckedTransformer(std::map<std::string, Effort>{
          {"quick", Effort::quick}, {"normal", Effort::normal}, {"patient", Effort::patient}}));
  CLI::App* products = app.add_subcommand("products");
  products->add_option("names", options.names, "Generated matrices, or files");
  CLI::App* iterations = app.add_subcommand("iterations");
  iterations->add_option("names", options.names, "poisson2d, poisson3d, windy2d or windy3d");
  iterations->add_option("--db", options.engine.database, "A scratch database")->required();
  iterations->add_option("--right-hand-sides", options.right_hand_sides)
      ->check(CLI::PositiveNumber);
  CLI11_PARSE(app, count, words);
#ifdef SKTUNE_HAS_MKL
  add_mkl(options.peers);
#endif
#ifdef SKTUNE_HAS_CUSPARSE
  add_cusparse(options.peers);
#endif
  spdlog::set_level(spdlog::level::warn);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  (products->parsed() ? bench::run_products : bench::run_iterations)(options);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
