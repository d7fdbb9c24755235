#include "server/engine/lu_plans.h"

#include <fmt/format.h>

#include <utility>

#include "kernels/triangular/solve_operation.h"
#include "matrix/fingerprint.h"

namespace sktune {
namespace {

LevelSize size_of_matrix(const lu::Structure& structure) {
  return {structure.matrix->rows, structure.matrix->entries()};
}

}  // namespace

std::string digest_of(const lu::Pivots& pivots) {
  return sha256(lu::to_bytes(pivots)).substr(0, 8);
}

std::string ChosenPivots::to_bytes() const {
  return static_cast<char>(ordering) + lu::to_bytes(pivots);
}

ChosenPivots ChosenPivots::parse(std::string_view bytes, Index size) {
  if (bytes.empty() || static_cast<std::uint8_t>(bytes.front()) >= ordering_names.size()) {
    refuse_plan("it holds no pivots");
  }
  return {static_cast<Ordering>(bytes.front()), lu::parse_pivots(bytes.substr(1), size)};
}

LuPlans::LuPlans(Services& services, PlanKey key, std::shared_ptr<const Pattern> pattern,
                 const ChosenPivots& chosen, const lu::Budget& budget)
    : services_(&services),
      key_(std::move(key)),
      ordering_(chosen.ordering),
      context_{std::make_shared<lu::Structure>(std::move(pattern), chosen.pivots, budget),
               budget.precision, &services.hardware},
      digest_(digest_of(chosen.pivots)),
      refactor_slot_(std::make_shared<PlanSlot>(
          services, PlanSlot::Recipe{.operation = std::make_shared<lu::RefactorOperation>(context_),
                                     .key = key_,
                                     .pattern_size = size_of_matrix(structure()),
                                     .attachment = chosen.to_bytes()})) {}

std::array<std::shared_ptr<const Operation>, 2> LuPlans::triangles(bool transposed) {
  auto& pair = triangles_.at(transposed ? 1 : 0);
  std::call_once(analysed_.at(transposed ? 1 : 0), [&] {
    for (const int turn : {0, 1}) {
      const int side = transposed ? 1 - turn : turn;
      const lu::Factor& own = structure().factors.at(side);
      auto [pattern, places] = transposed ? transpose(own) : own;
      auto sweep = std::make_shared<triangular::Sweep>(pattern, turn == 1, side == lu::lower_side);
      pair.at(turn) = std::make_shared<triangular::SolveOperation>(
          triangular::Context{.sweep = std::move(sweep),
                              .precision = context_.precision,
                              .hardware = context_.hardware,
                              .places = std::move(places),
                              .derived_place = structure().derived_place(),
                              .values_change = true});
    }
  });
  return pair;
}

// They are stored under the matrix's own fingerprint, so that one name lists or forgets them all.
std::array<PlanSlot*, 2> LuPlans::solve_slots(const Use& use) {
  const auto operations = triangles(use.transposed);
  const auto slot = [&](int turn) {
    return &solve_slots_.get(turn + (use.transposed ? 2 : 0), use.rhs_count, [&] {
      PlanKey key = key_;
      key.options = fmt::format("{} {}{}", (turn == 0) != use.transposed ? "L" : "U", digest_,
                                use.transposed ? " transposed" : "");
      key.kernel_version = (1000 * lu::kernel_version) + triangular::kernel_version;
      return PlanSlot::Recipe{operations.at(turn), std::move(key), size_of_matrix(structure())};
    });
  };
  return {slot(0), slot(1)};
}

std::shared_ptr<lu::Panels> LuPlans::take_panels() {
  std::unique_lock lock(mutex_);
  std::unique_ptr<lu::Panels> panels = std::move(spare_panels_);
  lock.unlock();
  if (!panels) panels = std::make_unique<lu::Panels>(context_);
  const auto give_back = [self = shared_from_this()](lu::Panels* used) {
    std::unique_ptr<lu::Panels> owned(used);
    const std::scoped_lock again(self->mutex_);
    self->spare_panels_.swap(owned);
  };
  return {panels.release(), give_back};
}

}  // namespace sktune
