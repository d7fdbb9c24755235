// Matrices that live in the server.
#pragma once

#include <future>
#include <memory>
#include <span>

#include "sktune/types.h"

namespace sktune::client {

class RemoteMatrix;

/// Owns a matrix in the server, and releases it when destroyed. It may outlive its `Client`. Every
/// call is thread-safe and reports failure by `sktune::Error`.
class Handle {
 public:
  Handle(Handle&&) noexcept = default;
  Handle& operator=(Handle&&) noexcept = default;
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  [[nodiscard]] const MatrixSummary& summary() const;

  /// New values, in the order in which the first were given. A refused update changes nothing.
  void update_values(Values values, const CallOptions& call = {});
  /// New values as a matrix in any format. Entries that it lacks are zeros.
  void update_values(const MatrixView& matrix, const CallOptions& call = {});

  /// Returns once a tuned plan is stored and in use.
  PlanReport tune(const TuneOptions& options = {}, const CallOptions& call = {});

  /// The plan that a solve would use now. Neither call starts tuning.
  [[nodiscard]] PlanReport report(const Use& use = {}, const CallOptions& call = {}) const;
  [[nodiscard]] PlanSource plan_source(const Use& use = {}, const CallOptions& call = {}) const;

 protected:
  explicit Handle(std::shared_ptr<RemoteMatrix> matrix);
  ~Handle() = default;

  [[nodiscard]] const std::shared_ptr<RemoteMatrix>& matrix() const { return matrix_; }

 private:
  friend class Matrix;
  std::shared_ptr<RemoteMatrix> matrix_;
};

class Triangular : public Handle {
 public:
  /// Solves A x = b in the handle's precision. b and x hold one or more whole columns, one after
  /// another, and may be the same memory. After a failure x is unspecified.
  SolveResult solve(std::span<const double> b, std::span<double> x,
                    const SolveOptions& options = {}, const CallOptions& call = {}) const;
  SolveResult solve(std::span<const float> b, std::span<float> x, const SolveOptions& options = {},
                    const CallOptions& call = {}) const;

  /// As `solve`, on another thread. b and x must last until the future is ready; its destructor
  /// waits for that. One solve's transfers overlap the next one's arithmetic.
  [[nodiscard]] std::future<SolveResult> solve_async(std::span<const double> b, std::span<double> x,
                                                     const SolveOptions& options = {},
                                                     const CallOptions& call = {}) const;
  [[nodiscard]] std::future<SolveResult> solve_async(std::span<const float> b, std::span<float> x,
                                                     const SolveOptions& options = {},
                                                     const CallOptions& call = {}) const;

 private:
  friend class Client;
  using Handle::Handle;
};

/// A handle that can take new values in the same call as b. Vectors are as for `Triangular::solve`.
class DirectSolver : public Handle {
 public:
  SolveResult solve(std::span<const double> b, std::span<double> x,
                    const DirectSolveOptions& options = {}, const CallOptions& call = {}) const;
  SolveResult solve(std::span<const float> b, std::span<float> x,
                    const DirectSolveOptions& options = {}, const CallOptions& call = {}) const;

 private:
  friend class Client;
  using Handle::Handle;
};

/// A square matrix with its LU factors. `update_values` refactors, and every x is within the bound
/// on backward error.
class Lu : public DirectSolver {
 public:
  [[nodiscard]] LuFactors factors(const CallOptions& call = {}) const;

 private:
  friend class Client;
  using DirectSolver::DirectSolver;
};

/// One tridiagonal system or a batch. A column of b or x has the rows of all of them.
class Tridiagonal : public DirectSolver {
  friend class Client;
  using DirectSolver::DirectSolver;
};

class Graph : public Handle {
 public:
  /// Searches breadth first from each source in turn. For each, `trees` gets every vertex's depth
  /// and then every vertex's parent. Both are -1 where it is unreached, and a source is its own
  /// parent.
  SearchResult search(std::span<const std::int32_t> sources, std::span<std::int32_t> trees,
                      const SearchOptions& options = {}, const CallOptions& call = {}) const;

 private:
  friend class Client;
  using Handle::Handle;
};

/// A matrix of any shape. Vectors are as for `Triangular::solve`.
class Matrix : public Handle {
 public:
  /// y = alpha A x + beta y
  ProductResult multiply(std::span<const double> x, std::span<double> y,
                         const ProductOptions& options = {}, const CallOptions& call = {}) const;
  ProductResult multiply(std::span<const float> x, std::span<float> y,
                         const ProductOptions& options = {}, const CallOptions& call = {}) const;

  /// Solves A x = b by an iteration in the server. Failing to converge is no error: the result
  /// says so, and x is the best that was seen.
  [[nodiscard]] IterationResult solve(std::span<const double> b, std::span<double> x,
                                      const IterationOptions& options = {},
                                      const CallOptions& call = {}) const;
  [[nodiscard]] IterationResult solve(std::span<const float> b, std::span<float> x,
                                      const IterationOptions& options = {},
                                      const CallOptions& call = {}) const;

 private:
  friend class Client;
  using Handle::Handle;

  [[nodiscard]] static RemoteMatrix* preconditioner_in(const IterationOptions& options);
};

/// `update_values` factors the new matrix, with no new analysis.
class Preconditioner : public Handle {
 public:
  /// x = M^-1 b. Vectors are as for `Triangular::solve`.
  SolveResult solve(std::span<const double> b, std::span<double> x, bool transposed = false,
                    const CallOptions& call = {}) const;
  SolveResult solve(std::span<const float> b, std::span<float> x, bool transposed = false,
                    const CallOptions& call = {}) const;

 private:
  friend class Client;
  using Handle::Handle;
};

}  // namespace sktune::client
