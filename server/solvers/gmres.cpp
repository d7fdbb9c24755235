// Restarted GMRES (Saad and Schultz), preconditioned from the right, with modified Gram-Schmidt.
//
// The Arnoldi process needs nothing from the small least-squares problem. So it runs ahead in the
// space, and the host rotates a burst's columns of the Hessenberg matrix when they come back.
#include <algorithm>
#include <cmath>

#include "server/solvers/krylov_method.h"

namespace sktune::krylov {
namespace {

/// min |residual e_1 - H y|, with H kept triangular by Givens rotations.
class LeastSquares {
 public:
  explicit LeastSquares(double residual) : right_side_{residual} {}

  [[nodiscard]] int size() const { return static_cast<int>(columns_.size()); }
  [[nodiscard]] double residual() const { return std::abs(right_side_.back()); }

  /// Refuses a column that would make the triangle singular or not finite.
  [[nodiscard]] bool add(std::vector<double> column) {
    for (int row = 0; row < size(); ++row) rotations_[row].apply(column[row], column[row + 1]);
    const double length = std::hypot(column[size()], column.back());
    if (length == 0 || !std::isfinite(length)) return false;
    const Rotation rotation{column[size()] / length, column.back() / length};
    column[size()] = length;
    right_side_.push_back(0);
    rotation.apply(right_side_[size()], right_side_.back());
    rotations_.push_back(rotation);
    columns_.push_back(std::move(column));
    return true;
  }

  [[nodiscard]] std::vector<double> solution() const {
    std::vector<double> y(right_side_.begin(), right_side_.end() - 1);
    for (int column = size() - 1; column >= 0; --column) {
      y[column] /= columns_[column][column];
      for (int row = 0; row < column; ++row) y[row] -= columns_[column][row] * y[column];
    }
    return y;
  }

 private:
  struct Rotation {
    double cosine;
    double sine;

    void apply(double& upper, double& lower) const {
      const double turned = (cosine * upper) + (sine * lower);
      lower = (cosine * lower) - (sine * upper);
      upper = turned;
    }
  };

  std::vector<std::vector<double>> columns_;
  std::vector<Rotation> rotations_;
  std::vector<double> right_side_;
};

class Gmres : public Iteration {
 public:
  Gmres(Workspace& workspace, int restart)
      : work_(workspace),
        space_(workspace.space),
        restart_(restart),
        hessenberg_(workspace.add_scalars(max_burst * (restart + 1))),
        basis_{workspace.r},
        room_(workspace.add_preconditioned()) {}

  void start(double residual) override {
    problem_ = LeastSquares(residual);
    space_.set(hessenberg_, {residual});
    space_.pass({{basis_[0], basis_[0] / hessenberg_}}, {});
  }

  Burst advance(int count, double goal) override {
    const int first = problem_.size();
    count = std::min(count, restart_ - first);
    const int stride = first + count + 1;
    // A column that the space has stopped short of is then refused as singular.
    space_.set(hessenberg_, std::vector<double>(count * stride, 0));
    for (int rank = 0; rank < count; ++rank) extend(first + rank, hessenberg_ + (rank * stride));
    const std::vector<double> columns = space_.get(hessenberg_, count * stride);

    Burst burst;
    for (auto column = columns.begin(); column != columns.end() && !burst.ends_cycle;
         column += stride) {
      burst.broke_down = !problem_.add({column, column + problem_.size() + 2});
      if (!burst.broke_down) burst.residuals.push_back(problem_.residual());
      burst.ends_cycle =
          burst.broke_down || problem_.residual() <= goal || problem_.size() == restart_;
    }
    return burst;
  }

  /// x += M^-1 V y
  void finish(bool /*is_last*/) override {
    const int size = problem_.size();
    if (size == 0) return;
    const Scalar y = hessenberg_;
    const Vector sum = basis_[size];
    space_.set(y, problem_.solution());
    space_.pass({{sum, y * basis_[0]}}, {});
    for (int rank = 1; rank < size; rank += 2) {
      const vectors::Combination more = sum + (y + rank) * basis_[rank];
      space_.pass({{sum, rank + 1 < size ? more + (y + rank + 1) * basis_[rank + 1] : more}}, {});
    }
    space_.pass({{work_.x, work_.x + vectors::one * work_.precondition(sum, room_)}}, {});
  }

 private:
  /// Makes the basis vector after `last`, and leaves its column of the Hessenberg matrix from `h`.
  void extend(int last, Scalar h) {
    if (std::ssize(basis_) == last + 1) basis_.push_back(space_.add_vector());
    const Vector w = basis_[last + 1];
    work_.multiply(work_.precondition(basis_[last], room_), w);
    space_.pass({}, {dot(h, basis_[0], w)});
    for (int rank = 0; rank <= last; ++rank) {
      const Scalar next = h + rank + 1;
      space_.pass({{w, w - (h + rank) * basis_[rank]}},
                  {rank < last ? dot(next, basis_[rank + 1], w) : norm(next, w)});
    }
    space_.pass({{w, w / (h + last + 1)}}, {});
  }

  Workspace& work_;
  vectors::Space& space_;
  int restart_;
  Scalar hessenberg_;
  std::vector<Vector> basis_;
  Vector room_;
  LeastSquares problem_{0};
};

}  // namespace

std::unique_ptr<Iteration> make_gmres(Workspace& workspace, int restart) {
  return std::make_unique<Gmres>(workspace, restart);
}

}  // namespace sktune::krylov
