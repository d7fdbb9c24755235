// The benchmark's matrices, in fp64, and the one way in which every product is timed and checked.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kernels/cpu/team.h"
#include "matrix/input.h"
#include "matrix/pattern.h"

namespace sktune::bench {

using Vector = Buffer<double>;

struct Sparse {
  std::shared_ptr<const Pattern> pattern;
  std::shared_ptr<const ValueArray> values;

  [[nodiscard]] const Vector& reals() const { return std::get<Vector>(*values); }
  [[nodiscard]] MatrixInput input() const;
};

/// Diffusion on a grid of about so many points, in 2 or 3 dimensions, with convection if `wind`.
Sparse grid(double points, int dimensions, double wind = 0);

/// The names that `product_problem` generates.
std::vector<std::string> product_names();
/// Any other name is a file's. `scale` multiplies a generated matrix's rows.
Sparse product_problem(const std::string& name, double scale);

Vector random_vector(Index size, int seed);

/// y = A x, for the x that it was made with.
struct Contender {
  std::function<void()> start;
  std::function<void()> wait;
  std::function<Vector()> result;
};

/// The median time of a product, in batches of ten with one wait. Throws unless its result is
/// within the bound on backward error.
double time_product(const Sparse& matrix, const Vector& x, const Contender& contender, Team& team);

}  // namespace sktune::bench
