#include "db/schema.h"

#include <fmt/core.h>

#include <array>
#include <cstdint>

namespace sktune {
namespace {

constexpr std::int64_t application_id = 0x736b746e;  // "sktn"

// Files in the field have run these steps, so never edit one: append another.
constexpr std::array steps{R"sql(
CREATE TABLE machines (
  machine_id INTEGER PRIMARY KEY,
  cpu        TEXT    NOT NULL,
  threads    INTEGER NOT NULL,
  gpu        TEXT    NOT NULL,  -- empty without one
  driver     TEXT    NOT NULL,
  UNIQUE (cpu, threads, gpu, driver)
) STRICT;

CREATE TABLE patterns (
  pattern_id  INTEGER PRIMARY KEY,
  fingerprint TEXT    NOT NULL UNIQUE,
  row_count   INTEGER NOT NULL,
  entry_count INTEGER NOT NULL
) STRICT;

CREATE TABLE plans (
  plan_id               INTEGER PRIMARY KEY,
  pattern_id            INTEGER NOT NULL REFERENCES patterns,
  operation             TEXT    NOT NULL,
  options               TEXT    NOT NULL,
  precision             TEXT    NOT NULL,
  rhs_class             INTEGER NOT NULL,
  location              TEXT    NOT NULL,
  machine_id            INTEGER NOT NULL REFERENCES machines,
  kernel_version        INTEGER NOT NULL,
  level_count           INTEGER NOT NULL,
  least_level_rows      INTEGER NOT NULL,
  mean_level_rows       REAL    NOT NULL,
  greatest_level_rows   INTEGER NOT NULL,
  plan_seconds          REAL    NOT NULL,
  effort                TEXT    NOT NULL,
  tuning_seconds        REAL    NOT NULL,
  tuned_at_unix_seconds INTEGER NOT NULL,
  payload               BLOB    NOT NULL,  -- read only by its operation
  UNIQUE (pattern_id, operation, options, precision, rhs_class, location, machine_id,
          kernel_version)
) STRICT;

CREATE TABLE oracles (
  plan_id        INTEGER PRIMARY KEY REFERENCES plans ON DELETE CASCADE,
  cpu_seconds    REAL NOT NULL,
  gpu_seconds    REAL,
  oracle_seconds REAL NOT NULL
) STRICT;

CREATE TABLE level_times (
  plan_id       INTEGER NOT NULL REFERENCES plans ON DELETE CASCADE,
  position      INTEGER NOT NULL,
  first_level   INTEGER NOT NULL,
  level_count   INTEGER NOT NULL,  -- more than 1 where neighbours were timed together
  row_count     INTEGER NOT NULL,
  entry_count   INTEGER NOT NULL,
  cpu_seconds   REAL    NOT NULL,
  gpu_seconds   REAL,
  oracle_device TEXT    NOT NULL,
  plan_device   TEXT    NOT NULL,
  PRIMARY KEY (plan_id, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE race_results (
  plan_id     INTEGER NOT NULL REFERENCES plans ON DELETE CASCADE,
  position    INTEGER NOT NULL,  -- 0 is the stored plan
  devices     TEXT    NOT NULL,
  description TEXT    NOT NULL,
  seconds     REAL    NOT NULL,
  PRIMARY KEY (plan_id, position)
) STRICT, WITHOUT ROWID;
)sql"};

/// The steps that the file has yet to run. Call it inside a transaction.
Migrations pending(sqlite::Connection& connection, Migrations migrations) {
  const auto ask = [&](const char* sql) { return sqlite::Statement(connection, sql).run(); };
  const std::int64_t owner = ask("PRAGMA application_id");
  const std::int64_t version = ask("PRAGMA user_version");
  const bool empty = owner == 0 && version == 0 && ask("SELECT count(*) FROM sqlite_schema") == 0;
  if (!empty && (owner != application_id || version < 0)) {
    throw connection.error(Code::failed_precondition, "DATABASE_FOREIGN",
                           "this is another program's database, and was left untouched");
  }
  if (version > std::ssize(migrations)) {
    throw connection.error(
        Code::failed_precondition, "DATABASE_TOO_NEW",
        fmt::format("a newer sktune wrote this database (schema {}; this release knows {}), and it "
                    "was left untouched: upgrade, or name another file with --db",
                    version, migrations.size()));
  }
  return migrations.subspan(version);
}

}  // namespace

Migrations schema_migrations() {
  return steps;
}

void migrate(sqlite::Connection& connection, Migrations migrations) {
  {
    // The usual case takes no write lock.
    const sqlite::Transaction view(connection, sqlite::Access::read);
    if (pending(connection, migrations).empty()) return;
  }
  // Ask again under the lock: another process may have been quicker.
  sqlite::Transaction change(connection, sqlite::Access::write);
  for (const char* step : pending(connection, migrations)) connection.execute(step);
  connection.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                 application_id, migrations.size()));
  change.commit();
}

}  // namespace sktune
