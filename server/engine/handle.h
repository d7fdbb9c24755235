// A client's matrix in the engine. Every call is thread-safe and reports failure by `Error`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "kernels/plan.h"
#include "kernels/product/phases.h"
#include "matrix/canonical.h"
#include "matrix/input.h"
#include "sktune/error.h"
#include "sktune/iteration.h"
#include "sktune/lu.h"
#include "sktune/search.h"
#include "tuner/effort.h"
#include "tuner/records.h"

namespace sktune {

inline constexpr std::int64_t max_rhs_count = 4096;

/// `cached`: read from the database. `tuned`: measured by this process for this pattern.
enum class PlanSource : std::uint8_t { estimated, tuned, cached };

/// The way in which a matrix is applied. Each has a plan of its own.
struct Use {
  bool transposed = false;
  std::int64_t rhs_count = 1;
};

struct MatrixSummary {
  std::string fingerprint;
  std::string operation;  ///< As in a plan's key, or a preconditioner's kind.
  Precision precision = Precision::f64;
  Part part = Part::whole;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t entries = 0;  ///< Of the canonical pattern.
  LevelSummary levels;

  /// A graph's b is a source, and its x the depths and the parents, all as indices.
  [[nodiscard]] bool is_graph() const { return operation == "bfs"; }
  [[nodiscard]] std::size_t element_bytes() const {
    return is_graph() ? sizeof(Index) : bytes_of(precision);
  }
  /// The lengths of one b and of one x.
  [[nodiscard]] std::int64_t input_rows(const Use& use) const {
    if (is_graph()) return 1;
    return use.transposed ? rows : columns;
  }
  [[nodiscard]] std::int64_t output_rows(const Use& use) const {
    if (is_graph()) return 2 * rows;
    return use.transposed ? columns : rows;
  }
};

struct PlanStatus {
  std::string id;  ///< Equal ids give equal bits on equal input.
  PlanSource source = PlanSource::estimated;
};

struct PlanReport {
  PlanStatus status;
  std::string plan;                    ///< For people to read: one segment a line.
  PlanKey key;                         ///< What is looked up for this use on this machine.
  std::optional<TuningRecord> record;  ///< What is stored under it, profile included.
  std::optional<LuReport> lu = {};
};

class Handle;

/// x = alpha A b + beta initial
struct ProductTask {
  double alpha = 1;
  double beta = 0;
  bool times_phases = false;
};

/// A x = b, from the guess `initial`, one right-hand side after another.
struct IterationTask {
  IterationSettings settings = {};
  std::shared_ptr<Handle> preconditioner = {};
  std::optional<Location> location = {};  ///< Of the vectors. If absent, where it is faster.
  /// Called every few iterations with their residuals, as shares of |b|. Throw from it to cancel.
  std::function<void(std::span<const double>)> watch = {};
};

/// The arrays are `rhs_count` columns, one after another, in the handle's precision and aligned to
/// it. x overlaps no other. Another process may rewrite any meanwhile: that spoils only x.
struct RunRequest {
  Use use;
  std::span<const std::byte> b;
  std::span<std::byte> x;
  bool measure_error = false;  ///< Fill in `backward_error`.
  bool verify = false;         ///< Also run the serial reference, and throw VERIFY_FAILED if x is
                               ///< past the bound on backward error.
  /// These are for general matrices, which multiply unless they are told to iterate.
  std::span<const std::byte> initial = {};  ///< In the shape of x; empty for zeros.
  std::optional<ProductTask> product = {};
  std::optional<IterationTask> iteration = {};
  /// For an LU or tridiagonal systems: new values to take, as by `update_values`. They stay only
  /// if the solve succeeds.
  ValueArray* values = nullptr;
};

struct IterationResult {
  /// Of several right-hand sides: the first failure, and the greatest count and residual.
  Convergence convergence;
  Location location = Location::host;
  double shift = 0;  ///< Of the preconditioner's diagonal, if its factorization needed one.
};

struct RunResult {
  PlanStatus plan;
  double run_seconds = 0;  ///< From host memory to host memory.
  std::optional<double> backward_error;
  std::optional<double> reference_difference;  ///< max |x - reference| / max |reference|
  std::optional<product::Phases> phases = {};
  std::optional<IterationResult> iteration = {};
  std::optional<LuReport> lu = {};
  std::optional<SearchReport> search = {};
};

struct TuneRequest {
  Use use;
  Effort effort = Effort::normal;
  bool force = false;  ///< Tune even where a plan is stored.
};

class Handle {
 public:
  virtual ~Handle() = default;

  [[nodiscard]] virtual const MatrixSummary& summary() const = 0;

  /// Applies the handle's operation. A column's bits depend on the plan alone, not on the other
  /// columns; the plan depends on the class of `rhs_count`.
  virtual RunResult run(const RunRequest& request) = 0;

  /// New values, in the order in which the first were sent. A refused update changes nothing.
  virtual void update_values(ValueArray values) = 0;
  /// New values as a matrix in any format, which may lack some of the pattern's entries.
  virtual void update_values(MatrixInput matrix) = 0;

  /// Returns once a tuned plan is stored and in use.
  virtual PlanReport tune(const TuneRequest& request, const ProgressCallback& progress) = 0;

  /// The plan that `run` would use now. Starts no tuning.
  virtual PlanReport report(const Use& use) = 0;

  [[nodiscard]] virtual LuFactors factors() const {
    throw Error(Code::invalid_argument, "WRONG_HANDLE", "only an LU has factors to read");
  }
};

}  // namespace sktune
