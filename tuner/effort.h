// How a caller steers and watches tuning.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace sktune {

enum class Effort : std::uint8_t { quick, normal, patient };

struct Progress {
  std::string phase;    ///< "search", "profile" or "race"
  double fraction = 0;  ///< From 0 to 1, never falling.
};

/// Called between measurements, on the tuning thread. Throw from it to stop tuning.
using ProgressCallback = std::function<void(const Progress&)>;

}  // namespace sktune
