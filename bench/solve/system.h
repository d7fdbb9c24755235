// One system of the benchmark, and the one way in which every solver of it is timed and checked.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "kernels/cpu/team.h"
#include "kernels/triangular/sweep.h"

namespace sktune::bench {

/// Times in seconds, and a few sizes in bytes, by name.
using Figures = std::map<std::string, double>;

struct System {
  /// The file holds a lower triangle with a full diagonal; `upper` takes its transpose.
  System(const std::filesystem::path& file, bool upper, Precision precision, Index columns,
         Team& checkers);

  [[nodiscard]] const Pattern& pattern() const { return sweep->pattern(); }

  /// The median time of `solve`, from at least 11 warm runs. Throws unless `fetch` then gives an x
  /// within the bound on backward error. It is also called first, and that x is spoilt.
  double time(const std::string& solver, const std::function<void()>& solve,
              const std::function<std::span<std::byte>()>& fetch) const;

  Precision precision;
  Index columns;
  std::shared_ptr<const triangular::Sweep> sweep;
  std::shared_ptr<const ValueArray> values;
  Buffer<std::byte> b;
  Team* checkers;
};

void time_serial(const System& system, Figures& figures);
void time_mkl(const System& system, Figures& figures);
/// Adds nothing without a CUDA device.
void time_cusparse(const System& system, bool resident_only, Figures& figures);

}  // namespace sktune::bench
