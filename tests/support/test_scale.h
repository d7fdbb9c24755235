// How much the kernels' suites do.
#pragma once

#include <cstdlib>
#include <string>

namespace sktune::testing {

/// $SKTUNE_TEST_CASES, or 1. It multiplies the numbers of cases.
inline int thoroughness() {
  const char* factor = std::getenv("SKTUNE_TEST_CASES");  // NOLINT(concurrency-mt-unsafe)
  return factor != nullptr ? std::stoi(factor) : 1;
}

/// A size or a count. Where $SKTUNE_TEST_SMALL is set it is one that a simulator gets through.
inline int sized(int usual, int small) {
  return std::getenv("SKTUNE_TEST_SMALL") != nullptr ? small
                                                     : usual;  // NOLINT(concurrency-mt-unsafe)
}

}  // namespace sktune::testing
