// A triangular pattern with its analysis and its plans, shared by every handle on it.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>

#include "kernels/triangular/solve_operation.h"
#include "server/engine/plan_slot.h"

namespace sktune {

/// Thread-safe.
class Triangle {
 public:
  /// The triangle, or its transpose, as a matrix of its own.
  struct Direction {
    std::shared_ptr<const triangular::SolveOperation> operation;
    Buffer<Index> sources;  ///< Of the transpose's entries.
  };

  /// `options.part` is lower or upper, and the pattern is that.
  Triangle(Services& services, Pattern pattern, std::string fingerprint,
           const TriangleOptions& options);

  [[nodiscard]] const MatrixSummary& summary() const { return summary_; }
  [[nodiscard]] const Pattern& pattern() const { return *pattern_; }
  /// The transpose is analysed when it is first asked for.
  [[nodiscard]] const Direction& direction(bool transposed);
  [[nodiscard]] PlanSlot& slot(const Use& use);

 private:
  [[nodiscard]] Direction analyse(std::shared_ptr<const Pattern> pattern, bool transposed) const;

  Services* services_;
  std::shared_ptr<const Pattern> pattern_;
  bool unit_diagonal_;
  MatrixSummary summary_;
  std::array<Direction, 2> directions_;
  std::once_flag transposed_;
  std::mutex mutex_;
  std::map<std::pair<bool, int>, std::shared_ptr<PlanSlot>> slots_;
};

/// Finds the `Triangle` that other handles already use, or makes it. Thread-safe.
class TriangleCache {
 public:
  explicit TriangleCache(Services& services) : services_(&services) {}

  /// Throws NOT_SQUARE, or NOT_TRIANGULAR with an entry that is on the wrong side.
  std::shared_ptr<Triangle> get(Pattern pattern, TriangleOptions options);

 private:
  Services* services_;
  std::mutex mutex_;
  std::map<std::tuple<std::string, Part, bool, Precision>, std::weak_ptr<Triangle>> triangles_;
};

}  // namespace sktune
