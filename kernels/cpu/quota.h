// What the process's cgroup allows, in either version: the tightest limit of it and its ancestors.
#pragma once

#include <cstdint>
#include <filesystem>

namespace sktune {

/// In whole CPUs and at least 1. Without a limit it is the greatest `int`. Spinning threads beyond
/// it would get the process throttled.
int cpu_quota(const std::filesystem::path& root = "/");

/// In bytes, and at most the machine's memory.
std::int64_t memory_quota(const std::filesystem::path& root = "/");

}  // namespace sktune
