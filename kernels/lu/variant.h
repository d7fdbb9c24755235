// What a way of refactoring some levels provides.
#pragma once

#include <cmath>
#include <memory>

#include "kernels/lu/structure.h"
#include "kernels/variant_table.h"

namespace sktune::lu {

struct Context {
  std::shared_ptr<const Structure> structure;
  Precision precision = Precision::f64;
  Hardware* hardware = nullptr;
  Index trace_group_size = 0;  ///< Above 0, layouts note when each group of so many levels ends.

  [[nodiscard]] LevelRange all_levels() const {
    return {0, static_cast<Index>(structure->levels.size())};
  }
  [[nodiscard]] Index trace_groups() const {
    return trace_group_size == 0 ? 0 : ((all_levels().end - 1) / trace_group_size) + 1;
  }
};

/// With a `boost`, that takes the place of each pivot no larger than `tolerance`.
struct PivotRule {
  double tolerance = 0;
  double boost = 0;

  template <class Real>
  [[nodiscard]] Real applied_to(Real pivot) const {
    return boost != 0 && std::abs(pivot) <= tolerance
               ? std::copysign(static_cast<Real>(boost), pivot)
               : pivot;
  }
};

/// One refactorization. As `Operands`, b is the rule and x the panels.
struct Job {
  const ValueArray* inputs = nullptr;  ///< See `Load`.
  std::span<std::byte> panels;         ///< They already hold the earlier levels.
  PivotRule rule;
  DeviceBuffer device_panels;            ///< For timing: if given, a GPU leaves its result there.
  std::vector<double>* trace = nullptr;  ///< See `Trial::trace`.
};

/// Some levels, arranged for one variant. A zero pivot is no error here: it is left in the panels.
class RefactorLayout : public Layout {
 public:
  [[nodiscard]] std::unique_ptr<Stage> bind(const ValueArray& inputs) const final;
  virtual void run(const Job& job) const = 0;
};

using Variant = VariantOf<Context>;

extern const Variant cpu_reference, cpu_single, cpu_team, gpu_levels;

/// The variants that can run in this context, the serial reference first.
Variants<Context> variants_for(const Context& context);

}  // namespace sktune::lu
