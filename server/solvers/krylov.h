// Preconditioned iterations: CG, BiCGStab and restarted GMRES.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "kernels/vectors/space.h"
#include "sktune/iteration.h"

namespace sktune::krylov {

/// A x = b for one right-hand side. x may not overlap the others.
struct System {
  Precision precision = Precision::f64;
  std::span<const std::byte> b;
  std::span<const std::byte> initial;  ///< Empty for zeros.
  std::span<std::byte> x;
  /// The space's map 0 is A. So many more, applied in order, are the preconditioner.
  int preconditioner_maps = 0;
};

/// Makes the space that the iteration is to run in.
using SpaceMaker = std::function<std::unique_ptr<vectors::Space>(vectors::Dimensions)>;

/// Gets the latest iterations' residuals as shares of |b|, while the device is free. Throw from it
/// to cancel.
using Watcher = std::function<void(std::span<const double>)>;

/// Throws BAD_OPTION.
void check_settings(const IterationSettings& settings);

/// Throws NOT_FINITE for such an element of b or of the initial guess. Failing to converge is no
/// error: x is then the best that was seen.
Convergence solve(const System& system, const IterationSettings& settings, Team& team,
                  const SpaceMaker& make_space, const Watcher& watch);

}  // namespace sktune::krylov
