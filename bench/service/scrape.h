// Reads a daemon's Prometheus metrics.
#pragma once

#include <string>

#include "tests/service/daemon.h"

namespace sktune::bench {

/// The flag that `metric` needs the daemon to have.
inline constexpr const char* metrics_flag = "--metrics=127.0.0.1:0";

/// The value of a series without labels.
double metric(const testing::Daemon& daemon, const std::string& name);

}  // namespace sktune::bench
