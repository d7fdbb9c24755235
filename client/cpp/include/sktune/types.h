// What the client's calls take and return. Rows and columns count from 0.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

#include "sktune/iteration.h"
#include "sktune/lu.h"
#include "sktune/records.h"
#include "sktune/search.h"

namespace sktune::client {

enum class Format : std::uint8_t { csr, csc, coo };
enum class Precision : std::uint8_t { f64, f32 };
/// `detect`: whichever triangle the matrix is. One that is neither is NOT_TRIANGULAR.
enum class Triangle : std::uint8_t { detect, lower, upper };
enum class Effort : std::uint8_t { normal, quick, patient };
/// `tuned`: measured by the running server. `cached`: read from its database.
enum class PlanSource : std::uint8_t { estimated, tuned, cached };

using Indices = std::variant<std::span<const std::int32_t>, std::span<const std::int64_t>>;
using Values = std::variant<std::span<const double>, std::span<const float>>;

/// The caller's arrays, read only during the call. Entries may be in any order; duplicates are
/// summed.
struct MatrixView {
  Format format = Format::csr;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  Indices outer = {};  ///< CSR: row offsets. CSC: column offsets. COO: each entry's row.
  Indices inner = {};  ///< CSR and COO: each entry's column. CSC: each entry's row.
  std::optional<Values> values = {};  ///< Absent for a bare pattern, which can only be tuned.
};

/// Ends a call early, retries included, with the reason DEADLINE_EXCEEDED or CANCELLED. Such a call
/// can't lend its arrays to gRPC or to the server, so it copies them once more.
struct CallOptions {
  std::optional<std::chrono::nanoseconds> timeout = {};
  std::stop_token stop = {};
};

struct TriangularOptions {
  Triangle triangle = Triangle::detect;
  bool take_triangle = false;  ///< Drop entries of the other triangle instead of refusing them.
  bool unit_diagonal = false;
  Precision precision = Precision::f64;
  bool keep_plan = false;  ///< Never switch from the plan of the first solve.
  /// Keep a private copy of the matrix, to send again if the server loses it. Without one, that
  /// loss is the error UNKNOWN_HANDLE.
  bool keep_copy = true;
};

/// The layouts that a product can be held to.
enum class Storage : std::uint8_t { automatic, csr, ellpack_r, sell };

/// The last three are as in `TriangularOptions`.
struct MatrixOptions {
  Storage storage = Storage::automatic;
  Precision precision = Precision::f64;
  bool keep_plan = false;
  bool keep_copy = true;
};

/// The last three are as in `TriangularOptions`.
struct LuOptions {
  LuSettings settings = {};
  Precision precision = Precision::f64;
  bool keep_plan = false;
  bool keep_copy = true;
};

/// Systems of one size. The last three are as in `TriangularOptions`.
struct TridiagonalOptions {
  std::int64_t systems = 1;
  /// All first rows, then all second rows, and so on. Otherwise system by system.
  bool interleaved = false;
  Precision precision = Precision::f64;
  bool keep_plan = false;
  bool keep_copy = true;
};

/// The last two are as in `TriangularOptions`.
struct GraphOptions {
  bool undirected = false;  ///< Every edge leads both ways.
  bool keep_plan = false;
  bool keep_copy = true;
};

/// `ic0` reads only the lower triangle.
enum class PreconditionerKind : std::uint8_t { jacobi, ic0, ilu0 };

/// As in `TriangularOptions`.
struct PreconditionerOptions {
  Precision precision = Precision::f64;
  bool keep_plan = false;
  bool keep_copy = true;
};

/// The caller's own factors, with their diagonals: entry (i, j) of A is about entry
/// (row_places[i], column_places[j]) of L U. No places mean the order as it is.
struct Factors {
  MatrixView lower;
  MatrixView upper;
  std::span<const std::int32_t> row_places = {};
  std::span<const std::int32_t> column_places = {};
};

struct MatrixSummary {
  std::string fingerprint;
  std::string operation;  ///< As in a plan's key, or a preconditioner's kind.
  Triangle triangle = Triangle::detect;
  Precision precision = Precision::f64;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t entries = 0;  ///< Of the canonical pattern.
  LevelSummary levels;
};

/// The way in which a matrix is applied. Each has a plan of its own.
struct Use {
  bool transposed = false;
  std::int64_t rhs_count = 1;
};

struct SolveOptions {
  bool transposed = false;
  bool measure_error = false;  ///< Fill in `backward_error`.
  bool verify = false;  ///< Also run the serial reference; past the error bound is VERIFY_FAILED.
};

struct DirectSolveOptions {
  /// New values to take first, as by `update_values`. They stay only if the solve succeeds.
  std::optional<Values> values = {};
  bool transposed = false;
  bool measure_error = false;  ///< Even with `skip_checks`.
  bool verify = false;
};

struct SearchOptions {
  bool report_frontiers = false;  ///< Fill in `frontier_sizes` and `variants`.
  bool verify = false;            ///< Check every depth and parent against the edges.
};

/// y = alpha A x + beta y
struct ProductOptions {
  double alpha = 1;
  double beta = 0;
  bool transposed = false;
  bool time_phases = false;  ///< Fill in `phases`, for which a GPU waits after each.
  bool measure_error = false;
  bool verify = false;
};

/// Where an iteration's vectors stay.
enum class Location : std::uint8_t { automatic, host, device };

class Handle;

struct IterationOptions {
  IterationSettings settings = {};
  /// A `Preconditioner` or any other handle, to be applied as the inverse of M.
  const Handle* preconditioner = nullptr;
  bool starts_from_x = false;  ///< x holds the initial guess. Otherwise that is zero.
  bool transposed = false;
  Location location = Location::automatic;
  bool measure_error = false;
  bool verify = false;  ///< Have the serial reference confirm the residual.
  /// Called on the caller's thread with each iteration's |b - A x| / |b|, a little after the fact.
  /// Throw from it to cancel.
  std::function<void(double)> on_residual = {};
};

struct PlanStatus {
  std::string id;  ///< Equal ids give equal bits on equal input.
  PlanSource source = PlanSource::estimated;
};

struct SolveResult {
  PlanStatus plan;
  double run_seconds = 0;  ///< In the server, from host memory to host memory.
  std::optional<double> backward_error;
  std::optional<double> reference_difference;  ///< max |x - reference| / max |reference|
  bool used_shared_memory = false;
  std::optional<LuReport> lu = {};  ///< Look at its `warning`.
};

struct ProductResult : SolveResult {
  /// With `time_phases`. On the CPU it is all the kernel's.
  double upload_seconds = 0;
  double kernel_seconds = 0;
  double download_seconds = 0;
  double gigaflops = 0;  ///< Over the kernel's time.
  /// Likewise. It counts the matrix as CSR, whatever its layout, and each x and y once.
  double gigabytes_per_second = 0;
};

/// Of several right-hand sides: the first failure to converge, and the greatest count and residual.
struct IterationResult : SolveResult, Convergence {
  Location location = Location::host;
  double shift = 0;  ///< Of the preconditioner's diagonal, if its factorization needed one.

  [[nodiscard]] bool converged() const { return ending == Ending::converged; }
};

struct SearchResult : SolveResult, SearchReport {};

struct TuneOptions {
  Use use = {};
  Effort effort = Effort::normal;
  bool force = false;  ///< Tune even where a plan is stored.
  /// Called on the caller's thread, with "search", "profile" or "race", and a fraction of 1.
  std::function<void(const std::string& phase, double fraction)> progress = {};
};

struct PlanReport {
  PlanStatus status;
  std::string plan;                    ///< For people to read: one segment a line.
  PlanKey key;                         ///< What the server looks up for this use.
  std::optional<TuningRecord> record;  ///< What is stored under it, profile included.
  std::optional<LuReport> lu = {};
};

/// An OpenCL device.
struct Device {
  int index = 0;  ///< What `--device` takes.
  std::string name;
  std::string platform;
  std::string driver;
  bool is_gpu = false;
  bool has_f64 = false;
  int compute_units = 0;
  std::int64_t memory_bytes = 0;
  bool in_use = false;
};

struct Hardware {
  Machine machine;  ///< As it appears in the server's plan keys.
  std::vector<Device> devices;
  std::string advice;  ///< What to do about a card that OpenCL doesn't show; otherwise empty.
};

}  // namespace sktune::client
