#include "kernels/cpu/quota.h"

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>

namespace sktune {

int cpu_quota(const std::filesystem::path& root) {
  std::ifstream memberships(root / "proc/self/cgroup");
  std::string line;
  while (std::getline(memberships, line) && !line.starts_with("0::")) line.clear();

  double cpus = std::numeric_limits<int>::max();
  std::filesystem::path group = root / "sys/fs";
  for (const auto& name : std::filesystem::path("cgroup" + line.erase(0, 3))) {
    group /= name;
    double quota = 0;
    double period = 0;
    if (std::ifstream(group / "cpu.max") >> quota >> period) cpus = std::min(cpus, quota / period);
  }
  return std::max(static_cast<int>(cpus), 1);
}

}  // namespace sktune
