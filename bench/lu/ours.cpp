// Through the engine, with default settings and so with every check.
#include "bench/lu/sequence.h"
#include "kernels/stopwatch.h"

namespace sktune::bench {

std::shared_ptr<Handle> factor(const Sequence& sequence, Engine& engine) {
  const Pattern& pattern = *sequence.pattern;
  const std::string name =
      engine.add({Format::csr, pattern.rows, pattern.columns, pattern.row_offsets,
                  pattern.column_indices, sequence.values(0)},
                 LuOptions());
  auto handle = engine.find(name);
  engine.release(name);
  return handle;
}

void time_ours(const Sequence& sequence, Engine& engine, Effort effort, Figures& figures,
               std::string& plans) {
  std::shared_ptr<Handle> handle;
  figures["ours_first_seconds"] = seconds_of([&] { handle = factor(sequence, engine); });

  Buffer<double> x(sequence.b.size());
  LuReport report;
  // The copy stands for the one that the server makes of a client's values.
  const auto solve = [&](int step) {
    ValueArray values = sequence.values(step);
    report = *handle
                  ->run({.use = {},
                         .b = std::as_bytes(std::span(sequence.b)),
                         .x = std::as_writable_bytes(std::span(x)),
                         .values = &values})
                  .lu;
    figures["repivots"] += report.pivots == PivotUse::repivoted ? 1 : 0;
  };
  sequence.time("estimated", figures, x, solve);
  figures["tuning_seconds"] = seconds_of([&] { plans = handle->tune({{}, effort}, {}).plan; });
  sequence.time("ours", figures, x, solve);
  figures.insert({{"ours_entries", report.factor_entries},
                  {"flops", report.flops},
                  {"refinements", report.refinements},
                  {"ordering_seconds", report.ordering_seconds},
                  {"search_seconds", report.search_seconds},
                  {"analysis_seconds", report.analysis_seconds},
                  {"refactor_seconds", report.refactor_seconds},
                  {"solve_seconds", report.solve_seconds},
                  {"check_seconds", report.check_seconds}});
}

}  // namespace sktune::bench
