// Wall-clock timing.
#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace sktune {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

template <class Body>
double seconds_of(const Body& body) {
  const Stopwatch stopwatch;
  body();
  return stopwatch.seconds();
}

inline double median(std::vector<double> samples) {
  const auto middle = samples.begin() + ((std::ssize(samples) - 1) / 2);
  std::ranges::nth_element(samples, middle);
  return *middle;
}

template <class Body>
double median_seconds(int runs, const Body& body) {
  std::vector<double> samples(runs);
  for (double& sample : samples) sample = seconds_of(body);
  return median(std::move(samples));
}

}  // namespace sktune
