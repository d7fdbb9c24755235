// Conjugate gradients (Hestenes and Stiefel), for symmetric positive definite A and M.
#include "server/solvers/krylov_method.h"

namespace sktune::krylov {
namespace {

class ConjugateGradients : public Recurrence {
 public:
  explicit ConjugateGradients(Workspace& workspace) : Recurrence(workspace) {}

 private:
  void step(bool is_first, Scalar residual) override {
    std::swap(rho, last_rho);
    const Vector z = work.precondition(r, room);
    space.pass({}, {dot(rho, r, z)});
    space.pass({{p, is_first ? z : z + (rho / last_rho) * p}}, {});
    work.multiply(p, q);
    space.pass({}, {dot(curvature, p, q)});
    const vectors::Ratio alpha = rho / curvature;
    space.pass({{x, x + alpha * p}, {r, r - alpha * q}}, {watched_norm(residual, r)});
  }

  Vector p = space.add_vector();
  Vector q = space.add_vector();
  Vector room = q;  ///< z is used up before q is made, and one vector fewer competes for the cache.
  Scalar rho = work.add_scalars();
  Scalar last_rho = work.add_scalars();
  Scalar curvature = work.add_scalars();
};

}  // namespace

std::unique_ptr<Iteration> make_cg(Workspace& workspace) {
  return std::make_unique<ConjugateGradients>(workspace);
}

}  // namespace sktune::krylov
