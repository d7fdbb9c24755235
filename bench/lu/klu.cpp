// klu_refactor and klu_solve, with KLU's default settings. They check nothing.
#include <klu.h>

#include <stdexcept>

#include "bench/lu/sequence.h"
#include "kernels/stopwatch.h"

namespace sktune::bench {

void time_klu(const Sequence& sequence, Figures& figures) {
  Transposition columns = transpose(*sequence.pattern);
  std::array<std::vector<double>, 2> values;
  for (const int step : {0, 1}) {
    for (const Index source : columns.sources)
      values.at(step).push_back(sequence.values(step)[source]);
  }
  const Index size = columns.pattern.rows;
  int* const offsets = columns.pattern.row_offsets.data();
  int* const rows = columns.pattern.column_indices.data();
  klu_common common;
  klu_defaults(&common);
  const Stopwatch stopwatch;
  klu_symbolic* symbolic = klu_analyze(size, offsets, rows, &common);
  klu_numeric* numeric = klu_factor(offsets, rows, values[0].data(), symbolic, &common);
  if (numeric == nullptr) throw std::runtime_error("KLU failed: " + std::to_string(common.status));
  figures["klu_first_seconds"] = stopwatch.seconds();
  figures["klu_entries"] = 1.0 * numeric->lnz + numeric->unz - size + numeric->nzoff;

  Buffer<double> x(size);
  sequence.time(
      "klu", figures, x,
      [&](int step) {
        klu_refactor(offsets, rows, values.at(step).data(), symbolic, numeric, &common);
        klu_solve(symbolic, numeric, size, 1, x.data(), &common);
      },
      [&](int) { std::ranges::copy(sequence.b, x.begin()); });
  klu_free_numeric(&numeric, &common);
  klu_free_symbolic(&symbolic, &common);
}

}  // namespace sktune::bench
