#include "db/database.h"

#include <fmt/core.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <string>
#include <utility>

#include "db/file.h"
#include "db/schema.h"
#include "db/sqlite.h"

namespace sktune {
namespace {

using sqlite::Access;
using sqlite::Connection;
using sqlite::Statement;
using sqlite::Transaction;

/// A solve may be waiting. Only a process that has locked the whole file holds up a reader.
constexpr std::chrono::milliseconds read_patience{250};

/// A condition on `plans` joined with `patterns` and `machines`.
struct ByKey {
  static constexpr const char* sql =
      "(fingerprint, operation, options, precision, rhs_class, location, cpu, threads, gpu, driver,"
      " kernel_version) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
  const PlanKey& key;

  void bind(Statement& statement) const {
    statement.with(key.fingerprint, key.operation, key.options, key.precision, key.rhs_class,
                   key.location, key.machine.cpu, key.machine.threads, key.machine.gpu,
                   key.machine.driver, key.kernel_version);
  }
};

/// Another. It avoids LIKE, to which a caller's % would be a wildcard.
struct ByPrefix {
  static constexpr const char* sql = "instr(fingerprint, ?) = 1";
  std::string_view prefix;

  void bind(Statement& statement) const { statement.with(prefix); }
};

constexpr const char* keyed_plans =
    "plans JOIN patterns USING (pattern_id) JOIN machines USING (machine_id)";

std::vector<RaceResult> read_race(Connection& connection, std::int64_t plan_id) {
  Statement query(connection,
                  "SELECT devices, description, seconds FROM race_results"
                  " WHERE plan_id = ? ORDER BY position");
  query.with(plan_id);
  std::vector<RaceResult> race;
  for (RaceResult result; query.next(result.devices, result.plan, result.seconds);) {
    race.push_back(result);
  }
  return race;
}

std::vector<LevelTime> read_profile(Connection& connection, std::int64_t plan_id) {
  Statement query(connection,
                  "SELECT first_level, level_count, row_count, entry_count, cpu_seconds,"
                  " gpu_seconds, oracle_device, plan_device FROM level_times"
                  " WHERE plan_id = ? ORDER BY position");
  query.with(plan_id);
  std::vector<LevelTime> profile;
  LevelTime line;
  while (query.next(line.first_level, line.level_count, line.rows, line.entries, line.cpu_seconds,
                    line.gpu_seconds, line.oracle_device, line.plan_device)) {
    profile.push_back(line);
  }
  return profile;
}

template <class Condition>
std::vector<TuningRecord> read_records(Connection& connection, const Condition& condition,
                                       Detail detail) {
  const Transaction view(connection, Access::read);
  Statement query(
      connection,
      fmt::format("SELECT plan_id, fingerprint, operation, options, precision, rhs_class, location,"
                  " cpu, threads, gpu, driver, kernel_version, row_count, entry_count, level_count,"
                  " least_level_rows, mean_level_rows, greatest_level_rows, payload, plan_seconds,"
                  " cpu_seconds, gpu_seconds, oracle_seconds, effort, tuning_seconds,"
                  " tuned_at_unix_seconds FROM {} JOIN oracles USING (plan_id)"
                  " WHERE {} ORDER BY tuned_at_unix_seconds, plan_id",
                  keyed_plans, Condition::sql));
  condition.bind(query);

  std::vector<TuningRecord> records;
  while (true) {
    std::int64_t plan_id = 0;
    TuningRecord record;
    PlanKey& key = record.key;
    LevelSummary& levels = record.levels;
    if (!query.next(plan_id, key.fingerprint, key.operation, key.options, key.precision,
                    key.rhs_class, key.location, key.machine.cpu, key.machine.threads,
                    key.machine.gpu, key.machine.driver, key.kernel_version, record.rows,
                    record.entries, levels.count, levels.least_rows, levels.mean_rows,
                    levels.greatest_rows, record.payload, record.plan_seconds, record.cpu_seconds,
                    record.gpu_seconds, record.oracle_seconds, record.effort, record.tuning_seconds,
                    record.tuned_at_unix_seconds)) {
      return records;
    }
    record.race = read_race(connection, plan_id);
    if (detail == Detail::with_profile) record.profile = read_profile(connection, plan_id);
    records.push_back(std::move(record));
  }
}

/// Returns how many plans went. Their oracles, times and races go with them.
template <class Condition>
std::int64_t delete_plans(Connection& connection, const Condition& condition) {
  Statement removal(
      connection,
      fmt::format("DELETE FROM plans WHERE plan_id IN (SELECT plan_id FROM {} WHERE {})",
                  keyed_plans, Condition::sql));
  condition.bind(removal);
  removal.run();
  return Statement(connection, "SELECT changes()").run();
}

std::int64_t insert_plan(Connection& connection, const TuningRecord& record) {
  const PlanKey& key = record.key;
  // An update that changes nothing makes RETURNING give the id of a row that was already there.
  const std::int64_t machine_id =
      Statement(connection,
                "INSERT INTO machines (cpu, threads, gpu, driver) VALUES (?, ?, ?, ?)"
                " ON CONFLICT DO UPDATE SET cpu = cpu RETURNING machine_id")
          .with(key.machine.cpu, key.machine.threads, key.machine.gpu, key.machine.driver)
          .run();
  const std::int64_t pattern_id =
      Statement(connection,
                "INSERT INTO patterns (fingerprint, row_count, entry_count) VALUES (?1, ?2, ?3)"
                " ON CONFLICT DO UPDATE SET row_count = ?2, entry_count = ?3 RETURNING pattern_id")
          .with(key.fingerprint, record.rows, record.entries)
          .run();
  return Statement(connection,
                   "INSERT INTO plans (pattern_id, operation, options, precision, rhs_class,"
                   " location, machine_id, kernel_version, level_count, least_level_rows,"
                   " mean_level_rows, greatest_level_rows, plan_seconds, effort, tuning_seconds,"
                   " tuned_at_unix_seconds, payload)"
                   " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING plan_id")
      .with(pattern_id, key.operation, key.options, key.precision, key.rhs_class, key.location,
            machine_id, key.kernel_version, record.levels.count, record.levels.least_rows,
            record.levels.mean_rows, record.levels.greatest_rows, record.plan_seconds,
            record.effort, record.tuning_seconds, record.tuned_at_unix_seconds,
            sqlite::Blob{record.payload})
      .run();
}

void insert_measurements(Connection& connection, std::int64_t plan_id, const TuningRecord& record) {
  Statement(connection, "INSERT INTO oracles VALUES (?, ?, ?, ?)")
      .with(plan_id, record.cpu_seconds, record.gpu_seconds, record.oracle_seconds)
      .run();

  Statement add_result(connection, "INSERT INTO race_results VALUES (?, ?, ?, ?, ?)");
  for (int position = 0; const RaceResult& result : record.race) {
    add_result.with(plan_id, position++, result.devices, result.plan, result.seconds).run();
  }

  Statement add_line(connection, "INSERT INTO level_times VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
  for (int position = 0; const LevelTime& line : record.profile) {
    add_line
        .with(plan_id, position++, line.first_level, line.level_count, line.rows, line.entries,
              line.cpu_seconds, line.gpu_seconds, line.oracle_device, line.plan_device)
        .run();
  }
}

}  // namespace

/// Two connections, so that a solve's look-up never queues behind a write that awaits the lock.
struct Database::State {
  /// The caller holds `writer_mutex`.
  void open(std::chrono::milliseconds patience) try {
    if (writer) return;
    const std::filesystem::path absolute = prepare_file(file);
    Connection connection(absolute);
    connection.set_patience(patience);
    migrate(connection, schema_migrations());
    connection.use_write_ahead_log();
    connection.set_patience(sqlite::write_patience);
    const std::scoped_lock lock(reader_mutex);
    reader.emplace(absolute).set_patience(read_patience);
    writer = std::move(connection);
  } catch (const Error& error) {
    const std::scoped_lock lock(reader_mutex);
    failure = error;
    throw;
  }

  template <class Body>
  auto write(const Body& body) try {
    const std::scoped_lock lock(writer_mutex);
    open(sqlite::write_patience);
    return body(*writer);
  } catch (const Error&) {
    ++error_count;
    throw;
  }

  template <class Condition>
  std::vector<TuningRecord> read(const Condition& condition, Detail detail) {
    std::unique_lock lock(reader_mutex);
    if (!reader && !failure) {
      lock.unlock();
      write([](Connection&) {});
      lock.lock();
    }
    try {
      if (!reader) throw Error(*failure);
      return read_records(*reader, condition, detail);
    } catch (const Error&) {
      ++error_count;
      throw;
    }
  }

  std::filesystem::path file;
  std::atomic<std::int64_t> error_count = 0;
  std::mutex writer_mutex;
  std::optional<Connection> writer;
  std::mutex reader_mutex;
  std::optional<Connection> reader;
  std::optional<Error> failure;  ///< Of the latest attempt to open it.
};

Database::Database(const std::filesystem::path& file, Opening opening)
    : state_(std::make_unique<State>()) {
  state_->file = file;
  if (opening == Opening::now) open();
}

Database::~Database() = default;

void Database::open() {
  state_->write([](Connection&) {});
}

std::optional<std::int64_t> Database::version() try {
  if (const std::unique_lock lock(state_->writer_mutex, std::try_to_lock); lock) state_->open({});
  const std::scoped_lock lock(state_->reader_mutex);
  if (!state_->reader) return std::nullopt;
  return Statement(*state_->reader, "PRAGMA data_version").run();
} catch (const Error&) {
  return std::nullopt;
}

std::int64_t Database::error_count() const {
  return state_->error_count;
}

void Database::store(std::span<const TuningRecord> records) {
  state_->write([&](Connection& connection) {
    Transaction change(connection, Access::write);
    for (const TuningRecord& record : records) {
      delete_plans(connection, ByKey{record.key});
      insert_measurements(connection, insert_plan(connection, record), record);
    }
    change.commit();
  });
}

std::optional<TuningRecord> Database::find(const PlanKey& key, Detail detail) const {
  std::vector<TuningRecord> records = state_->read(ByKey{key}, detail);
  if (records.empty()) return std::nullopt;
  return std::move(records.front());
}

std::vector<TuningRecord> Database::list(std::string_view fingerprint_prefix, Detail detail) const {
  return state_->read(ByPrefix{fingerprint_prefix}, detail);
}

std::int64_t Database::forget(std::string_view fingerprint_prefix) {
  return state_->write([&](Connection& connection) {
    Transaction change(connection, Access::write);
    const std::int64_t count = delete_plans(connection, ByPrefix{fingerprint_prefix});
    connection.execute(
        "DELETE FROM patterns WHERE pattern_id NOT IN (SELECT pattern_id FROM plans);"
        "DELETE FROM machines WHERE machine_id NOT IN (SELECT machine_id FROM plans)");
    change.commit();
    return count;
  });
}

std::filesystem::path default_database_path() {
  const auto folder_in = [](const char* variable) {
    const char* value = std::getenv(variable);
    return std::filesystem::path(value == nullptr ? "" : value);
  };
  // The XDG specification has a relative value ignored.
  std::filesystem::path state = folder_in("XDG_STATE_HOME");
  if (!state.is_absolute()) state = folder_in("HOME") / ".local/state";
  return state / "sktune/plans.db";
}

}  // namespace sktune
