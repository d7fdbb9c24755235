// What an iterative solve is asked and what it answers: plain data for the server and its clients.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace sktune {

enum class IterativeMethod : std::uint8_t { cg, bicgstab, gmres };

inline constexpr int max_restart = 250;

/// x is accepted once |b - A x| <= max(relative_tolerance |b|, absolute_tolerance), in 2-norms.
struct IterationSettings {
  IterativeMethod method = IterativeMethod::cg;
  std::optional<double> relative_tolerance = {};  ///< If absent, 1e-8 in f64 and 1e-5 in f32.
  double absolute_tolerance = 0;
  std::int64_t max_iterations = 10'000;  ///< For GMRES, inner iterations.
  int restart = 30;                      ///< Of GMRES.
};

enum class Ending : std::uint8_t {
  converged,
  iteration_limit,
  stagnation,  ///< Restarts bring the true residual no lower.
  breakdown,   ///< Likewise, after the method has divided by zero or overflowed.
};

struct Convergence {
  Ending ending = Ending::converged;
  std::int64_t iterations = 0;
  double relative_residual = 0;  ///< |b - A x| / |b|, computed afresh from the x that is returned.
};

constexpr std::string_view name_of(IterativeMethod method) {
  constexpr std::array<std::string_view, 3> names{"cg", "bicgstab", "gmres"};
  return names.at(static_cast<int>(method));
}

constexpr std::string_view name_of(Ending ending) {
  constexpr std::array<std::string_view, 4> names{"converged", "iteration_limit", "stagnation",
                                                  "breakdown"};
  return names.at(static_cast<int>(ending));
}

}  // namespace sktune
