// A pattern with one operation's analysis and plans, shared by every handle on it.
#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <string>

#include "server/engine/slot_table.h"

namespace sktune {

/// Thread-safe.
class SharedPattern {
 public:
  /// The matrix, or its transpose, as a matrix of its own.
  struct Direction {
    std::shared_ptr<const Operation> operation;
    ResidentWay resident;
    Buffer<Index> sources = {};  ///< Of the transpose's entries.
  };

  virtual ~SharedPattern() = default;

  [[nodiscard]] const MatrixSummary& summary() const { return summary_; }
  [[nodiscard]] const std::shared_ptr<const Pattern>& pattern() const { return pattern_; }
  /// The transpose is analysed when it is first asked for.
  [[nodiscard]] const Direction& direction(bool transposed);
  [[nodiscard]] PlanSlot& slot(const Use& use);

  /// Throws, naming the first entry or row that the operation can't work with.
  virtual void check_values(const ValueArray& values) = 0;

 protected:
  /// The parts of a plan's key that are the operation's own.
  struct Naming {
    std::string operation;
    std::string options;
    int kernel_version = 0;
  };

  SharedPattern(Services& services, Pattern pattern, Precision precision, Naming naming);

  /// The last thing that a subclass's constructor does: the fingerprint and the analysis.
  void finish_construction(Part part);
  [[nodiscard]] virtual Direction analyse(std::shared_ptr<const Pattern> pattern,
                                          bool transposed) const = 0;
  [[nodiscard]] Hardware& hardware() const { return services_->hardware; }

 private:
  Services* services_;
  std::shared_ptr<const Pattern> pattern_;
  Naming naming_;
  MatrixSummary summary_;
  std::array<Direction, 2> directions_;
  std::once_flag transposed_;
  SlotTable slots_{*services_};
};

}  // namespace sktune
