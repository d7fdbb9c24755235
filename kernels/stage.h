// What a variant makes of a pattern, and then of its values.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "kernels/opencl/device.h"
#include "matrix/pattern.h"

namespace sktune {

/// The vectors of one run, `columns` columns each. b is the input and x the result. A stage uses
/// its own side's, in which x already holds the earlier levels.
struct Operands {
  Index columns = 1;
  std::span<const std::byte> b;
  std::span<std::byte> x;
  DeviceBuffer device_b;
  DeviceBuffer device_x;
  double alpha = 1;  ///< A product leaves alpha A b + beta x in x.
  double beta = 0;
  Queue* queue = nullptr;
  bool stage_copies = false;             ///< See `Layout::copies_vectors`.
  std::vector<double>* trace = nullptr;  ///< See `Trial::trace`.
};

/// A layout with values. It may refer to its layout, and to the values that it was bound to.
class Stage {
 public:
  virtual ~Stage() = default;

  /// A CPU stage returns false if a result overflowed. A GPU stage only queues its work, and
  /// reports through the queue's alarms.
  [[nodiscard]] virtual bool run(const Operands& operands) const = 0;
};

/// Some levels of a pattern, arranged for one variant.
class Layout {
 public:
  virtual ~Layout() = default;

  /// Whether its stages can be left to fetch b from the host and return x there, which they do
  /// while they work. Only a GPU layout of all levels may.
  [[nodiscard]] virtual bool copies_vectors() const { return false; }

  /// Null if this variant would be inaccurate with these values.
  [[nodiscard]] virtual std::unique_ptr<Stage> bind(const ValueArray& values) const = 0;
};

}  // namespace sktune
