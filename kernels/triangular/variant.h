// What a way of solving some levels of a triangle provides.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/hardware.h"
#include "kernels/operation.h"
#include "kernels/triangular/sweep.h"

namespace sktune::triangular {

/// What is to be solved, and on what.
struct Context {
  std::shared_ptr<const Sweep> sweep;
  Precision precision = Precision::f64;
  Hardware* hardware = nullptr;
  Index trace_group_size = 0;  ///< Above 0, stages note when each group of so many levels ends.

  [[nodiscard]] Index trace_groups() const {
    return trace_group_size == 0 ? 0 : ((sweep->all_levels().end - 1) / trace_group_size) + 1;
  }
};

/// The vectors of one run, `columns` columns each. A stage uses its own side's, in which x already
/// holds the earlier levels.
struct Operands {
  Index columns = 1;
  std::span<const std::byte> b;
  std::span<std::byte> x;
  DeviceBuffer device_b;
  DeviceBuffer device_x;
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

struct Variant {
  std::string_view name;
  /// Its parameters and starts for `columns` right-hand sides. Every setting of a plan must be
  /// among the parameters' values, which therefore don't depend on `columns`.
  SearchSpace (*space)(const Context& context, Index columns);
  /// Throws BAD_PLAN to decline.
  std::unique_ptr<Layout> (*lay_out)(const Context& context, LevelRange levels,
                                     const Settings& settings);
};

/// The variants that can run in this context, the serial reference first.
std::vector<const Variant*> variants_for(const Context& context);

/// Checks the segment's variant and settings first, since a plan may come from a file.
std::unique_ptr<Layout> lay_out(const Context& context, const Segment& segment);

}  // namespace sktune::triangular
