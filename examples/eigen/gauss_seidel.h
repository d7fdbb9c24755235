// Symmetric Gauss-Seidel for Eigen's iterative solvers, with its two sweeps run by sktuned.
#pragma once

#include <sktune/client.h>

#include <Eigen/SparseCore>
#include <optional>
#include <span>

/// M = L D^-1 L^T, where L is the lower triangle of a symmetric A and D is its diagonal.
class GaussSeidel {
 public:
  using Matrix = Eigen::Ref<const Eigen::SparseMatrix<double>, Eigen::StandardCompressedFormat>;

  GaussSeidel& analyzePattern(const Matrix& a) {
    sktune::client::MatrixView pattern = view(a);
    pattern.values.reset();
    lower_ = client_.triangular(
        pattern, {.triangle = sktune::client::Triangle::lower, .take_triangle = true});
    return *this;
  }

  /// New values need no new analysis or tuning.
  GaussSeidel& factorize(const Matrix& a) {
    lower_->update_values(*view(a).values);
    diagonal_.resize(a.rows());
    for (Eigen::Index row = 0; row < a.rows(); ++row) diagonal_[row] = a.coeff(row, row);
    return *this;
  }

  GaussSeidel& compute(const Matrix& a) { return analyzePattern(a).factorize(a); }

  [[nodiscard]] Eigen::VectorXd solve(const Eigen::VectorXd& residual) const {
    Eigen::VectorXd swept(residual.size());
    Eigen::VectorXd result(residual.size());
    lower_->solve(elements(residual), elements(swept));
    swept.array() *= diagonal_.array();
    lower_->solve(elements(swept), elements(result), {.transposed = true});
    return result;
  }

  /// Failures are thrown.
  [[nodiscard]] static Eigen::ComputationInfo info() { return Eigen::Success; }

 private:
  static std::span<double> elements(Eigen::VectorXd& v) { return {v.data(), v.data() + v.size()}; }
  static std::span<const double> elements(const Eigen::VectorXd& v) {
    return {v.data(), v.data() + v.size()};
  }

  static sktune::client::MatrixView view(const Matrix& a) {
    return {.format = sktune::client::Format::csc,
            .rows = a.rows(),
            .columns = a.cols(),
            .outer = std::span(a.outerIndexPtr(), a.cols() + 1),
            .inner = std::span(a.innerIndexPtr(), a.nonZeros()),
            .values = std::span(a.valuePtr(), a.nonZeros())};
  }

  sktune::client::Client client_;
  std::optional<sktune::client::Triangular> lower_;
  Eigen::VectorXd diagonal_;
};
