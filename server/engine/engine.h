// Everything that the service does, without the wire: handles, plans, tuning and devices.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "db/database.h"
#include "kernels/opencl/discovery.h"
#include "kernels/product/storage.h"
#include "server/engine/handle.h"

namespace sktune {

class Budget;
struct EngineStatistics;

struct EngineOptions {
  std::filesystem::path database = default_database_path();
  /// "auto" for every real GPU, "cpu", or indices from `list_devices` with commas between them.
  std::string device = "auto";
  int threads = 0;  ///< 0: as many as this process may use.
  bool background_tuning = true;
  bool requires_gpu = false;
  std::int64_t host_memory_bytes = 0;  ///< 0: half of what the machine and the cgroup allow.
  std::int64_t gpu_memory_bytes = 0;   ///< Of each device. 0: three quarters of it.
  double idle_seconds = 3600;          ///< An unused handle is released after so long.
};

struct TriangleOptions {
  /// `whole` means "whichever triangle it is": a matrix that is neither is NOT_TRIANGULAR.
  Part part = Part::whole;
  bool take_triangle = false;  ///< Drop entries of the other triangle instead of refusing them.
  bool unit_diagonal = false;
  Precision precision = Precision::f64;
  bool keep_plan = false;  ///< Never switch from the plan of the first solve.
};

/// Any matrix, to multiply by and to iterate on.
struct GeneralOptions {
  product::Storage storage = product::Storage::automatic;
  Precision precision = Precision::f64;
  bool keep_plan = false;
};

/// With `factors` the matrix is four square ones, each above the next: P, L, U and Q, such that
/// P A Q is about L U. A P or a Q without entries is the identity.
enum class PreconditionerKind : std::uint8_t { jacobi, ic0, ilu0, factors };

struct PreconditionerOptions {
  PreconditionerKind kind = PreconditionerKind::ilu0;
  Precision precision = Precision::f64;
  bool keep_plan = false;
};

/// A square matrix with its values, to be solved by LU factors.
struct LuOptions {
  LuSettings settings = {};
  Precision precision = Precision::f64;
  bool keep_plan = false;  ///< For as long as the pivots last.
};

/// Systems of one size, as one matrix of all their rows.
struct TridiagonalOptions {
  std::int64_t systems = 1;
  /// All first rows, then all second rows, and so on. Otherwise system by system.
  bool interleaved = false;
  Precision precision = Precision::f64;
  bool keep_plan = false;
};

/// A graph, to be searched breadth first.
struct SearchOptions {
  bool undirected = false;  ///< Every edge leads both ways.
  bool keep_plan = false;
};

/// What a matrix is for. Each has a `make_handle` of its own.
using HandleOptions = std::variant<TriangleOptions, GeneralOptions, PreconditionerOptions,
                                   LuOptions, TridiagonalOptions, SearchOptions>;

/// Whether a handle can be made of the pattern alone, and be given its values afterwards.
inline bool starts_from_pattern(const HandleOptions& options) {
  return std::holds_alternative<TriangleOptions>(options) ||
         std::holds_alternative<GeneralOptions>(options) ||
         std::holds_alternative<PreconditionerOptions>(options);
}

/// Thread-safe. It must outlive its handles and pins. A handle is open only to its `owner`.
class Engine {
 public:
  struct Added {
    std::string name;  ///< Unguessable.
    std::shared_ptr<Handle> handle;
  };

  /// Throws NO_SUCH_DEVICE or NO_GPU. A database that can't be opened is only logged.
  explicit Engine(const EngineOptions& options);
  /// Abandons background tuning at the end of its current slice.
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  /// Validates and analyses a matrix, on one of the devices.
  Added add(MatrixInput matrix, const HandleOptions& options, std::string_view owner);
  std::string add(MatrixInput matrix, const HandleOptions& options) {
    return add(std::move(matrix), options, "").name;
  }
  /// Throws UNKNOWN_HANDLE.
  [[nodiscard]] std::shared_ptr<Handle> find(std::string_view name,
                                             std::string_view owner = "") const;
  /// Calls in progress finish first. An unknown name is no error.
  void release(std::string_view name, std::string_view owner = "");

  /// What to `ChargeTo` for an owner, who may fill that share of each budget. It makes room by
  /// evicting the least recently used handles that nobody holds.
  [[nodiscard]] std::shared_ptr<Budget> open_account(std::string owner, double share);
  /// Only a handle that has taken its device's memory is evicted for the sake of that.
  void note_device_memory(const Handle* handle);
  [[nodiscard]] EngineStatistics statistics() const;

  [[nodiscard]] std::vector<TuningRecord> stored_plans(std::string_view fingerprint_prefix,
                                                       Detail detail) const;
  std::int64_t forget_plans(std::string_view fingerprint_prefix);
  /// Stores all or, with BAD_PLAN, none. Each is checked again against its matrix before it runs.
  void import_plans(std::span<const TuningRecord> records);

  /// With the first device.
  [[nodiscard]] const Machine& machine() const;
  [[nodiscard]] bool uses_device(int index) const;

  /// Page-locks memory that holds vectors, for as long as the result lives, so that the GPU copies
  /// it about four times faster. It takes milliseconds: pin once and reuse. Without a GPU, or where
  /// the driver can't, it does nothing.
  [[nodiscard]] std::shared_ptr<void> pin(std::span<std::byte> memory);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sktune
