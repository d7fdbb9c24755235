// What a method provides to the driver in krylov.cpp, which restarts it and judges its answers.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "kernels/vectors/space.h"

namespace sktune::krylov {

using vectors::Scalar;
using vectors::Vector;

/// The most iterations that are queued before the host looks at their residuals.
inline constexpr int max_burst = 8;

/// The system as a method sees it.
class Workspace {
 public:
  Workspace(vectors::Space& space, int preconditioner_maps);

  [[nodiscard]] Scalar add_scalars(int count = 1) {
    return {std::exchange(scalar_count_, scalar_count_ + count)};
  }

  /// to = A from
  void multiply(Vector from, Vector to) { space.apply(0, from, to); }
  /// Room for the result of `precondition`: none if there is no preconditioner.
  [[nodiscard]] Vector add_preconditioned() { return maps_ > 0 ? space.add_vector() : Vector(); }
  /// Returns where M^-1 from is: in `room`, or in `from` itself.
  [[nodiscard]] Vector precondition(Vector from, Vector room);

  vectors::Space& space;
  const Vector x;
  const Vector r;  ///< b - A x when a cycle starts; then the method's own.

 private:
  int maps_;
  Vector between_maps_;
  int scalar_count_ = vectors::reserved_scalars;
};

struct Burst {
  std::vector<double> residuals;  ///< The method's own idea of |b - A x|, for each iteration done.
  bool ends_cycle = false;
  bool broke_down = false;
};

/// A cycle is `start`, some calls of `advance`, and `finish`.
class Iteration {
 public:
  virtual ~Iteration() = default;

  virtual void start(double residual) = 0;
  /// Up to `count` iterations, and none after one whose residual has reached `goal`.
  [[nodiscard]] virtual Burst advance(int count, double goal) = 0;
  /// Leaves the cycle's answer in x. It is the last iterate, unless that is spoilt or `is_last`
  /// says that no cycle will follow: then it is the best.
  virtual void finish(bool is_last) = 0;
};

/// A method with short recurrences, whose residual may rise as well as fall.
class Recurrence : public Iteration {
 public:
  void start(double residual) final;
  [[nodiscard]] Burst advance(int count, double goal) final;
  void finish(bool is_last) final;

 protected:
  explicit Recurrence(Workspace& workspace) : work(workspace), space(workspace.space) {}

  /// Queues one iteration, which ends with the `watched_norm` of r in `residual`.
  virtual void step(bool is_first, Scalar residual) = 0;

  Workspace& work;
  vectors::Space& space;
  const Vector x = work.x;
  const Vector r = work.r;

 private:
  Scalar residuals_ = work.add_scalars(max_burst);
  Vector checkpoint_ = space.add_vector();
  double checkpoint_residual_ = 0;
  double residual_ = 0;
  bool is_first_ = true;
};

std::unique_ptr<Iteration> make_cg(Workspace& workspace);
std::unique_ptr<Iteration> make_bicgstab(Workspace& workspace);
std::unique_ptr<Iteration> make_gmres(Workspace& workspace, int restart);

}  // namespace sktune::krylov
