// How much CPU time the process may take. Spinning threads beyond that would get it throttled.
#pragma once

#include <filesystem>

namespace sktune {

/// The tightest `cpu.max` of the process's version 2 cgroup and its ancestors, in whole CPUs and at
/// least 1. Without any it is the greatest `int`.
int cpu_quota(const std::filesystem::path& root = "/");

}  // namespace sktune
