// sktune's side of the benchmark.
#pragma once

#include "bench/solve/system.h"
#include "kernels/hardware.h"
#include "server/engine/engine.h"

namespace sktune::bench {

/// Tunes the system, and returns the plan behind each figure. Host to host goes through `engine`.
/// The resident plan and the fastest all-CPU one, which it doesn't serve, run on `hardware`.
std::map<std::string, std::string> time_ours(const System& system, Engine& engine,
                                             Hardware& hardware, Effort effort, Figures& figures);

/// Only the GPU's part of the tuner's search, and only its winner with resident vectors.
std::map<std::string, std::string> time_resident(const System& system, Hardware& hardware,
                                                 Effort effort, Figures& figures);

}  // namespace sktune::bench
