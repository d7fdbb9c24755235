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

/// Shares the machine between tuning and other work, by choosing when each piece of tuning runs.
class Pace {
 public:
  virtual ~Pace() = default;

  virtual void prepare(const std::function<void()>& work) { work(); }
  /// A measurement is only true if nothing else runs meanwhile.
  virtual void measure(const std::function<void()>& work) { work(); }
};

}  // namespace sktune
