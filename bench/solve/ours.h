// sktune's side of the benchmark.
#pragma once

#include "bench/solve/system.h"
#include "kernels/hardware.h"
#include "server/engine/engine.h"

namespace sktune::bench {

using Plans = std::map<std::string, std::string>;

struct Tuned {
  Plans plans;  ///< By the name of their figure.
  std::function<void(Figures&)> time_plans;
};

/// Adds the costs of getting started to `figures`.
Tuned tune_ours(const System& system, Engine& engine, Hardware& hardware, Effort effort,
                Figures& figures);

/// Only the GPU's part of the tuner's search, whose winner runs with resident vectors.
Tuned tune_resident(const System& system, Hardware& hardware, Effort effort);

}  // namespace sktune::bench
