// Tuning results in one SQLite file, which several processes may use at once.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "tuner/records.h"

namespace sktune {

/// Whether to read a record's per-level times, which can run to tens of thousands of lines.
enum class Detail : std::uint8_t { summary, with_profile };

enum class Opening : std::uint8_t { now, later };

/// Thread-safe. Every failure is an `Error` that names the file.
class Database {
 public:
  explicit Database(const std::filesystem::path& file, Opening opening = Opening::now);
  ~Database();
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  /// Creates the file and its folder if need be. Refuses, untouched, a file from a newer release.
  /// After a failure, reading fails likewise and at once, while writing and `version` try again.
  void open();

  /// A number that changes with every commit of any process. Nothing while the file can't be read.
  [[nodiscard]] std::optional<std::int64_t> version();
  /// How many calls have failed.
  [[nodiscard]] std::int64_t error_count() const;

  /// Stores all the records or none, replacing those with equal keys.
  void store(std::span<const TuningRecord> records);

  [[nodiscard]] std::optional<TuningRecord> find(const PlanKey& key, Detail detail) const;

  /// The records, of any machine, whose fingerprint starts so; oldest first.
  [[nodiscard]] std::vector<TuningRecord> list(std::string_view fingerprint_prefix,
                                               Detail detail) const;

  /// Removes those records and returns how many there were.
  std::int64_t forget(std::string_view fingerprint_prefix);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// $XDG_STATE_HOME/sktune/plans.db, or ~/.local/state/sktune/plans.db.
std::filesystem::path default_database_path();

}  // namespace sktune
