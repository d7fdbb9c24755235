// Plain substitution, which is the specification of every variant, and the measure of an answer.
// Vectors hold whole columns, one after another, in the precision of the values.
#pragma once

#include <cstddef>
#include <span>

#include "kernels/cpu/team.h"
#include "kernels/triangular/sweep.h"

namespace sktune::triangular {

/// x_i = (b_i - sum_j a_ij x_j) / a_ii, for the rows of some levels.
void substitute(const Sweep& sweep, LevelRange levels, const ValueArray& values,
                std::span<const std::byte> b, std::span<std::byte> x);

/// Substitutes every row. Throws OVERFLOW, naming the first row whose finite inputs gave a result
/// that is not finite.
void solve_by_reference(const Sweep& sweep, const ValueArray& values, std::span<const std::byte> b,
                        std::span<std::byte> x);

/// Throws NOT_FINITE, MISSING_DIAGONAL or ZERO_PIVOT, naming the first entry or row at fault.
void check_values(const Sweep& sweep, const ValueArray& values, Team& team);

/// max |b - A x|_i / (|A||x| + |b|)_i, with a floor for underflow, over the rows whose inputs are
/// finite. Infinite if such a row's x is not.
double backward_error(const Sweep& sweep, const ValueArray& values, std::span<const std::byte> b,
                      std::span<const std::byte> x, Team& team);

/// The largest backward error of a right answer.
double backward_error_bound(const Sweep& sweep, Precision precision);

}  // namespace sktune::triangular
