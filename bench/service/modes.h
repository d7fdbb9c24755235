// Each starts the sktuned that lies beside this program, with these flags after its own.
#pragma once

#include <string>
#include <vector>

namespace sktune::bench {

/// Prints the throughput of 1 and of 16 clients, and how long solves by each kind of plan wait for
/// background tuning and for a long run.
void measure_load(std::vector<std::string> flags);

/// Returns whether every answer was right, no request failed and the memory stayed flat.
bool soak(double seconds, const std::vector<std::string>& flags);

}  // namespace sktune::bench
