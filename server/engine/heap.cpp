#include "server/engine/heap.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace sktune {
namespace {

/// Without files and shared memory.
std::int64_t resident_bytes() {
  std::int64_t pages = 0;
  std::int64_t shared_pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages >> shared_pages;
  return (pages - shared_pages) * sysconf(_SC_PAGESIZE);
}

}  // namespace

void HeapTrimmer::look(std::int64_t used_bytes, std::int64_t budget_bytes) {
  peak_bytes_ = std::max(peak_bytes_, used_bytes);
  const bool has_fallen = used_bytes < peak_bytes_ / 2;
  const std::int64_t tolerated_bytes =
      std::max(budget_bytes, trimmed_resident_bytes_ + (budget_bytes / 8));
  if (!has_fallen && resident_bytes() <= tolerated_bytes) return;
  malloc_trim(0);
  peak_bytes_ = used_bytes;
  trimmed_resident_bytes_ = resident_bytes();
}

}  // namespace sktune
