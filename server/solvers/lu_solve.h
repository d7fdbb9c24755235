// A x = b from P S A Q = L U, where S scales the rows: two triangular solves, checked and refined.
#pragma once

#include <array>
#include <optional>

#include "kernels/lu/scaled_matrix.h"
#include "kernels/lu/structure.h"

namespace sktune {

struct LuSystem {
  const lu::Structure* structure = nullptr;
  std::span<const double> scales;
  bool transposed = false;
  std::array<const Runner*, 2> triangles{};  ///< In the order in which they are applied.
  const lu::ScaledMatrix* judge = nullptr;   ///< A or its transpose; null for no check.
  double bound = 0;
  Team* team = nullptr;
};

struct LuVerdict {
  lu::Residual worst;  ///< Of the columns whose b is finite.
  int refinements = 0;
  std::optional<Index> overflowed_row;
  double solve_seconds = 0;
  double check_seconds = 0;
};

/// The caller is to judge the verdict: x is right only if nothing overflowed and `worst` is within
/// the bound. It stops at the first column for which that fails.
LuVerdict solve_lu(const LuSystem& system, Precision precision, std::span<const std::byte> b,
                   std::span<std::byte> x);

}  // namespace sktune
