// BiCGStab (van der Vorst), preconditioned from the right so that r is the system's own residual.
#include "server/solvers/krylov_method.h"

namespace sktune::krylov {
namespace {

class Bicgstab : public Recurrence {
 public:
  explicit Bicgstab(Workspace& workspace) : Recurrence(workspace) {}

 private:
  void step(bool is_first, Scalar residual) override {
    const vectors::Ratio alpha = rho / shadow_v;
    const vectors::Ratio omega = t_s / t_t;
    if (is_first) {
      space.pass({{shadow, r}, {p, r}}, {dot(rho, r, r)});
    } else {
      // rho is already the new one, so `alpha` here is the textbook's beta times omega.
      space.pass({{p, r + alpha * ((t_t / t_s) * p) - alpha * v}}, {});
    }
    const Vector y = work.precondition(p, y_room);
    work.multiply(y, v);
    space.pass({}, {dot(shadow_v, shadow, v)});
    space.pass({{s, r - alpha * v}}, {});
    const Vector z = work.precondition(s, z_room);
    work.multiply(z, t);
    space.pass({}, {dot(t_s, t, s), dot(t_t, t, t)});
    space.pass({{x, x + alpha * y + omega * z}, {r, s - omega * t}},
               {dot(rho, shadow, r), watched_norm(residual, r)});
  }

  Vector shadow = space.add_vector();
  Vector p = space.add_vector();
  Vector v = space.add_vector();
  Vector s = r;  ///< The residual half-way through takes the old one's place.
  Vector t = space.add_vector();
  Vector y_room = work.add_preconditioned();
  Vector z_room = work.add_preconditioned();
  Scalar rho = work.add_scalars();
  Scalar shadow_v = work.add_scalars();
  Scalar t_s = work.add_scalars();
  Scalar t_t = work.add_scalars();
};

}  // namespace

std::unique_ptr<Iteration> make_bicgstab(Workspace& workspace) {
  return std::make_unique<Bicgstab>(workspace);
}

}  // namespace sktune::krylov
