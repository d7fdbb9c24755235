// One choice of pivots, with its analysis and its plans, shared by every handle that uses it.
#pragma once

#include <array>
#include <memory>
#include <mutex>

#include "kernels/lu/refactor_operation.h"
#include "server/engine/slot_table.h"
#include "sktune/lu.h"

namespace sktune {

/// What is stored with a refactorization's plan.
struct ChosenPivots {
  Ordering ordering = Ordering::given;
  lu::Pivots pivots;

  [[nodiscard]] std::string to_bytes() const;
  /// Throws an `Error` unless they suit a matrix of this size.
  static ChosenPivots parse(std::string_view bytes, Index size);
};

/// Thread-safe.
class LuPlans : public std::enable_shared_from_this<LuPlans> {
 public:
  /// `key` is the refactorization's. Throws TOO_MUCH_FILL.
  LuPlans(Services& services, PlanKey key, std::shared_ptr<const Pattern> pattern,
          const ChosenPivots& chosen, const lu::Budget& budget);

  [[nodiscard]] Ordering ordering() const { return ordering_; }
  [[nodiscard]] const lu::Context& context() const { return context_; }
  [[nodiscard]] const lu::Structure& structure() const { return *context_.structure; }
  [[nodiscard]] PlanSlot& refactor_slot() const { return *refactor_slot_; }
  /// The two triangles, in the order in which they are applied. They are bound to the panels.
  [[nodiscard]] std::array<PlanSlot*, 2> solve_slots(const Use& use);
  /// The same, as operations.
  [[nodiscard]] std::array<std::shared_ptr<const Operation>, 2> triangles(bool transposed);

  /// The latest panels to be let go, if there are any: fresh memory would fault on every page.
  [[nodiscard]] std::shared_ptr<lu::Panels> take_panels();

 private:
  Services* services_;
  PlanKey key_;
  Ordering ordering_;
  lu::Context context_;
  std::string digest_;
  std::shared_ptr<PlanSlot> refactor_slot_;

  std::array<std::once_flag, 2> analysed_;
  std::array<std::array<std::shared_ptr<const Operation>, 2>, 2> triangles_;
  SlotTable solve_slots_{*services_};
  std::mutex mutex_;
  std::unique_ptr<lu::Panels> spare_panels_;
};

/// A few hex digits that tell one choice of pivots from another.
std::string digest_of(const lu::Pivots& pivots);

}  // namespace sktune
