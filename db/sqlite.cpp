#include "db/sqlite.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <chrono>
#include <thread>
#include <utility>

namespace sktune::sqlite {
namespace {

/// SQLite takes a null pointer for NULL, and an empty view may hold one.
const char* non_null(std::string_view text) {
  return text.empty() ? "" : text.data();
}

}  // namespace

void Connection::Close::operator()(sqlite3* handle) const {
  sqlite3_close(handle);
}

Connection::Connection(std::filesystem::path file) : file_(std::move(file)) {
  sqlite3* handle = nullptr;
  const int status =
      sqlite3_open_v2(file_.c_str(), &handle,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  check(status);
  set_patience(write_patience);
  execute("PRAGMA foreign_keys = ON");
}

void Connection::set_patience(std::chrono::milliseconds patience) {
  patience_ = patience;
  check(sqlite3_busy_timeout(handle_.get(), static_cast<int>(patience.count())));
}

void Connection::execute(const std::string& script) {
  check(sqlite3_exec(handle_.get(), script.c_str(), nullptr, nullptr, nullptr));
}

void Connection::use_write_ahead_log() {
  // The switch upgrades a read lock, and there SQLite fails at once rather than risk a deadlock.
  const auto deadline = std::chrono::steady_clock::now() + patience_;
  const auto attempt = [this] {
    return sqlite3_exec(handle_.get(), "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr);
  };
  int status = attempt();
  while (status == SQLITE_BUSY && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    status = attempt();
  }
  check(status);
}

Error Connection::error(Code code, const char* reason, std::string_view cause) const {
  return {code, reason, fmt::format("{}: {}", file_.string(), cause)};
}

void Connection::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  const std::string_view cause = sqlite3_errmsg(handle_.get());
  switch (status) {
    case SQLITE_BUSY:
      throw error(Code::unavailable, "DATABASE_LOCKED", "another process keeps the file locked");
    case SQLITE_NOTADB:
      throw error(Code::failed_precondition, "DATABASE_FOREIGN",
                  "this is not a database, and was left untouched");
    case SQLITE_CORRUPT:
      throw error(Code::data_loss, "DATABASE_CORRUPT", cause);
    case SQLITE_FULL:
      throw error(Code::resource_exhausted, "DATABASE_FULL", cause);
    case SQLITE_CONSTRAINT:
      throw error(Code::invalid_argument, "BAD_PLAN", cause);
    default:
      throw error(Code::failed_precondition, "DATABASE_UNUSABLE", cause);
  }
}

void Statement::Finalize::operator()(sqlite3_stmt* handle) const {
  sqlite3_finalize(handle);
}

Statement::Statement(Connection& connection, const std::string& sql) : connection_(connection) {
  sqlite3_stmt* handle = nullptr;
  connection.check(sqlite3_prepare_v2(connection.handle_.get(), sql.c_str(), -1, &handle, nullptr));
  handle_.reset(handle);
}

std::int64_t Statement::run() {
  std::int64_t result = 0;
  while (step()) read(0, result);
  return result;
}

void Statement::rewind() {
  connection_.check(sqlite3_reset(handle_.get()));
}

bool Statement::step() {
  const int status = sqlite3_step(handle_.get());
  connection_.check(status);
  return status == SQLITE_ROW;
}

void Statement::bind(int parameter, std::int64_t value) {
  connection_.check(sqlite3_bind_int64(handle_.get(), parameter, value));
}

void Statement::bind(int parameter, double value) {
  connection_.check(sqlite3_bind_double(handle_.get(), parameter, value));
}

void Statement::bind(int parameter, const std::optional<double>& value) {
  connection_.check(value ? sqlite3_bind_double(handle_.get(), parameter, *value)
                          : sqlite3_bind_null(handle_.get(), parameter));
}

void Statement::bind(int parameter, std::string_view text) {
  connection_.check(sqlite3_bind_text64(handle_.get(), parameter, non_null(text), text.size(),
                                        SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Statement::bind(int parameter, Blob blob) {
  connection_.check(sqlite3_bind_blob64(handle_.get(), parameter, non_null(blob.bytes),
                                        blob.bytes.size(), SQLITE_TRANSIENT));
}

void Statement::read(int column, int& value) {
  value = sqlite3_column_int(handle_.get(), column);
}

void Statement::read(int column, std::int64_t& value) {
  value = sqlite3_column_int64(handle_.get(), column);
}

void Statement::read(int column, double& value) {
  value = sqlite3_column_double(handle_.get(), column);
}

void Statement::read(int column, std::optional<double>& value) {
  value.reset();
  if (sqlite3_column_type(handle_.get(), column) != SQLITE_NULL) read(column, value.emplace());
}

void Statement::read(int column, std::string& text_or_bytes) {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
  text_or_bytes.assign(bytes, bytes + sqlite3_column_bytes(handle_.get(), column));
}

Transaction::Transaction(Connection& connection, Access access) : connection_(connection) {
  // A writer takes its lock first: only then does SQLite wait for it instead of failing.
  connection.execute(access == Access::write ? "BEGIN IMMEDIATE" : "BEGIN");
}

Transaction::~Transaction() {
  sqlite3* handle = connection_.handle_.get();
  if (sqlite3_get_autocommit(handle) == 0) {
    sqlite3_exec(handle, "ROLLBACK", nullptr, nullptr, nullptr);
  }
}

}  // namespace sktune::sqlite
