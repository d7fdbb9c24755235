// How much memory a factorization may take.
#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "matrix/input.h"
#include "sktune/error.h"

namespace sktune::lu {

struct Budget {
  double bytes = 0;
  Precision precision = Precision::f64;

  /// An entry is held in the panels and in a solve's layout, for old and for new values while an
  /// update is on trial, and has four words of indices.
  [[nodiscard]] double entry_bytes() const {
    return static_cast<double>((4 * bytes_of(precision)) + 16);
  }
  [[nodiscard]] double entries() const {
    return std::min(bytes / entry_bytes(), static_cast<double>(max_entries - max_rows));
  }

  [[noreturn]] void refuse() const {
    throw Error(Code::resource_exhausted, "TOO_MUCH_FILL",
                fmt::format("the factors would pass the memory budget of {:.4g} MiB, which holds "
                            "{:.0f} entries at most; try another ordering or an iterative method",
                            bytes / (1 << 20), entries()));
  }
};

}  // namespace sktune::lu
