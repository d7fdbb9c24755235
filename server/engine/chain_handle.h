// A handle that applies some tuned operations, one after another. It keeps their values, and tunes
// and reports their plans. A triangle and a general matrix are chains of one.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "server/engine/operator.h"
#include "server/solvers/incomplete.h"

namespace sktune {

/// The operations with the values of one moment, in the order in which they are applied.
struct Chain {
  struct Step {
    std::shared_ptr<Operator> factor;
    bool transposed = false;
  };

  std::vector<Step> steps;
  double shift = 0;
  bool spans_devices = false;
};

class ChainHandle : public Handle {
 public:
  struct Link {
    int factor = 0;
    bool transposed = false;
  };
  struct Structure {
    MatrixSummary summary;
    std::shared_ptr<const Pattern> pattern;  ///< That the caller's values are on.
    ValueOrder order;
    Part taken = Part::whole;  ///< Of a matrix that brings new values.
    std::vector<std::shared_ptr<SharedPattern>> factors = {};
    std::vector<Link> links = {};
    bool keep_plan = false;

    /// The structure of a handle that is one operation on the caller's own pattern.
    static Structure of(const std::shared_ptr<SharedPattern>& only, ValueOrder order, Part taken,
                        bool keep_plan);
  };

  ChainHandle(Services& services, Structure structure);

  [[nodiscard]] const MatrixSummary& summary() const final { return structure_.summary; }
  void update_values(ValueArray values) final;
  void update_values(MatrixInput matrix) final;
  PlanReport tune(const TuneRequest& request, const ProgressCallback& progress) final;
  PlanReport report(const Use& use) final;

  /// Throws NO_VALUES. It may not outlive the handle.
  [[nodiscard]] Chain chain(bool transposed) const;
  [[nodiscard]] Services& services() const { return *services_; }

 protected:
  /// Checks the caller's values, and makes each factor's from them.
  [[nodiscard]] virtual IncompleteFactors factor(ValueArray values) const;

  [[nodiscard]] const Structure& structure() const { return structure_; }

 private:
  void replace_values(ValueArray given, const ValueOrder& order);
  [[nodiscard]] std::vector<Link> links(bool transposed) const;
  [[nodiscard]] std::vector<PlanSlot*> slots(const Use& use) const;

  Services* services_;
  Structure structure_;
  PlanChooser plans_;

  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<Operator>> operators_;
  double shift_ = 0;
};

}  // namespace sktune
