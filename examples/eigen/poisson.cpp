// Solves a 2D Poisson problem by Eigen's conjugate gradients, without and with the preconditioner.
#include <Eigen/IterativeLinearSolvers>
#include <iostream>

#include "gauss_seidel.h"

namespace {

Eigen::SparseMatrix<double> laplacian(int side) {
  const int rows = side * side;
  Eigen::SparseMatrix<double> a(rows, rows);
  a.reserve(Eigen::VectorXi::Constant(rows, 5));
  for (int row = 0; row < rows; ++row) {
    a.insert(row, row) = 4;
    if (row % side > 0) a.insert(row, row - 1) = a.insert(row - 1, row) = -1;
    if (row >= side) a.insert(row, row - side) = a.insert(row - side, row) = -1;
  }
  a.makeCompressed();
  return a;
}

template <class Preconditioner>
bool solve(const char* name, const Eigen::SparseMatrix<double>& a) {
  Eigen::ConjugateGradient<Eigen::SparseMatrix<double>, Eigen::Lower, Preconditioner> solver(a);
  solver.setTolerance(1e-10);
  const Eigen::VectorXd b = Eigen::VectorXd::LinSpaced(a.rows(), 0, 1);
  const Eigen::VectorXd x = solver.solve(b);
  const double residual = (b - a * x).norm() / b.norm();
  std::cout << name << ": " << solver.iterations() << " iterations, residual " << residual << '\n';
  return solver.info() == Eigen::Success;
}

}  // namespace

int main() try {
  const Eigen::SparseMatrix<double> a = laplacian(50);
  return solve<Eigen::IdentityPreconditioner>("plain", a) && solve<GaussSeidel>("Gauss-Seidel", a)
             ? 0
             : 1;
} catch (const sktune::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
