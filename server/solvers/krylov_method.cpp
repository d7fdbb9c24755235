#include "server/solvers/krylov_method.h"

#include <algorithm>
#include <cmath>

namespace sktune::krylov {

Workspace::Workspace(vectors::Space& space, int preconditioner_maps)
    : space(space),
      x(space.add_vector()),
      r(space.add_vector()),
      maps_(preconditioner_maps),
      between_maps_(maps_ > 1 ? space.add_vector() : Vector()) {}

Vector Workspace::precondition(Vector from, Vector room) {
  for (int map = 1; map <= maps_; ++map) {
    const Vector to = (maps_ - map) % 2 == 0 ? room : between_maps_;
    space.apply(map, std::exchange(from, to), to);
  }
  return from;
}

void Recurrence::start(double residual) {
  space.pass({{checkpoint_, x}}, {});
  checkpoint_residual_ = residual_ = residual;
  is_first_ = true;
}

// The space stops by itself at the goal or at a breakdown, so the rest of the burst changes
// nothing.
Burst Recurrence::advance(int count, double goal) {
  constexpr double not_reached = -1;
  if (residual_ < checkpoint_residual_) {
    space.pass({{checkpoint_, x}}, {});
    checkpoint_residual_ = residual_;
  }
  space.set(residuals_, std::vector(count, not_reached));
  for (int rank = 0; rank < count; ++rank) step(std::exchange(is_first_, false), residuals_ + rank);

  Burst burst{space.get(residuals_, count)};
  std::erase(burst.residuals, not_reached);
  if (!burst.residuals.empty()) residual_ = burst.residuals.back();
  const bool is_cut_short = std::ssize(burst.residuals) < count || !std::isfinite(residual_);
  burst.ends_cycle = is_cut_short || residual_ <= goal;
  burst.broke_down = is_cut_short && !(residual_ <= goal);
  return burst;
}

void Recurrence::finish(bool is_last) {
  if (!std::isfinite(residual_) || (is_last && checkpoint_residual_ < residual_)) {
    space.pass({{x, checkpoint_}}, {});
  }
}

}  // namespace sktune::krylov
