#include "kernels/cpu/quota.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>
#include <vector>

namespace sktune {
namespace {

namespace fs = std::filesystem;

/// The folders of the process's cgroup and its ancestors: version 2's, and version 1's for that
/// controller. In a container only the topmost may exist.
std::vector<fs::path> groups(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string number, controllers, path; std::getline(memberships, number, ':') &&
                                              std::getline(memberships, controllers, ':') &&
                                              std::getline(memberships, path);) {
    const bool is_named = (',' + controllers + ',').find(',' + controller + ',') != path.npos;
    if (!controllers.empty() && !is_named) continue;
    folders.push_back(root / "sys/fs/cgroup" / controllers);
    for (const fs::path& name : fs::path(path).relative_path()) {
      folders.push_back(folders.back() / name);
    }
  }
  return folders;
}

}  // namespace

int cpu_quota(const fs::path& root) {
  double cpus = std::numeric_limits<int>::max();
  for (const fs::path& group : groups(root, "cpu")) {
    double quota = 0;
    double period = 0;
    const bool is_read = std::ifstream(group / "cpu.max") >> quota >> period ||
                         (std::ifstream(group / "cpu.cfs_quota_us") >> quota &&
                          std::ifstream(group / "cpu.cfs_period_us") >> period);
    if (is_read && quota > 0) cpus = std::min(cpus, quota / period);
  }
  return std::max(static_cast<int>(cpus), 1);
}

std::int64_t memory_quota(const fs::path& root) {
  std::int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const fs::path& group : groups(root, "memory")) {
    for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      if (std::int64_t limit = 0; std::ifstream(group / name) >> limit) {
        bytes = std::min(bytes, limit);
      }
    }
  }
  return bytes;
}

}  // namespace sktune
