// Keeps the process's resident memory near what its budget counts.
#pragma once

#include <cstdint>

namespace sktune {

/// glibc keeps what is freed, apart for each of many threads. That suits a steady load, so it is
/// asked to give it back only when the load has fallen or the process is past its budget.
class HeapTrimmer {
 public:
  /// Call it now and then, from one thread.
  void look(std::int64_t used_bytes, std::int64_t budget_bytes);

 private:
  std::int64_t peak_bytes_ = 0;
  std::int64_t trimmed_resident_bytes_ = 0;
};

}  // namespace sktune
