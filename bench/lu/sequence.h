// One system whose values change, and the one way in which every solver of it is timed and checked.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "kernels/lu/scaled_matrix.h"
#include "server/engine/engine.h"

namespace sktune::bench {

/// Times in seconds, counts and backward errors, by name.
using Figures = std::map<std::string, double>;

struct Sequence {
  /// The file's own values, and a second set that differs by up to a thousandth of each.
  Sequence(const std::filesystem::path& file, Team& team);

  [[nodiscard]] const Buffer<double>& values(int step) const {
    return std::get<Buffer<double>>(steps[step].values);
  }

  /// Adds the median time of `solve(step)`, which refactors and leaves its answer in `x`, and the
  /// worst backward error. The steps alternate. It takes 11 warm runs or more, or 3 if they take a
  /// second together. `prepare(step)` is not timed.
  void time(
      const std::string& solver, Figures& figures, std::span<const double> x,
      const std::function<void(int)>& solve,
      const std::function<void(int)>& prepare = [](int) {}) const;

  std::shared_ptr<const Pattern> pattern;
  std::vector<lu::ScaledMatrix> steps;
  Buffer<double> b;
};

/// Our first factorization, from which cusolverRf starts too.
std::shared_ptr<Handle> factor(const Sequence& sequence, Engine& engine);
void time_ours(const Sequence& sequence, Engine& engine, Effort effort, Figures& figures,
               std::string& plans);
void time_klu(const Sequence& sequence, Figures& figures);
/// These add nothing without a CUDA device.
void time_cusolver(const Sequence& sequence, LuFactors factors, Figures& figures);
void time_cudss(const Sequence& sequence, Figures& figures);

}  // namespace sktune::bench
