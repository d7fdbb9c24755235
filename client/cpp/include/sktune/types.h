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

#include "sktune/records.h"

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

struct MatrixSummary {
  std::string fingerprint;
  std::string operation;  ///< "triangular"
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
};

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
