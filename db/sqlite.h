// SQLite's handles as owning types. Every failure is an `Error` that names the file.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "sktune/error.h"

struct sqlite3;
struct sqlite3_stmt;

namespace sktune::sqlite {

/// A write holds its lock for milliseconds, so a longer wait means that its process is stuck.
inline constexpr std::chrono::milliseconds write_patience = std::chrono::seconds(10);

/// For one thread at a time.
class Connection {
 public:
  /// Creates the file if need be, but neither reads nor writes it yet.
  explicit Connection(std::filesystem::path file);

  /// How long to wait for another's lock; at first, `write_patience`.
  void set_patience(std::chrono::milliseconds patience);

  /// Runs statements that take no parameters, and discards their rows.
  void execute(const std::string& script);

  /// Lets readers and one writer, of any processes, work at once. The setting stays in the file.
  void use_write_ahead_log();

  [[nodiscard]] Error error(Code code, const char* reason, std::string_view cause) const;

 private:
  friend class Statement;
  friend class Transaction;
  struct Close {
    void operator()(sqlite3* handle) const;
  };

  void check(int status) const;

  std::filesystem::path file_;
  std::chrono::milliseconds patience_{};
  std::unique_ptr<sqlite3, Close> handle_;
};

/// Marks a parameter as bytes rather than text.
struct Blob {
  std::string_view bytes;
};

class Statement {
 public:
  Statement(Connection& connection, const std::string& sql);

  /// Rewinds the statement and copies `values` into its parameters, in order.
  template <class... Values>
  Statement& with(const Values&... values) {
    rewind();
    [[maybe_unused]] int parameter = 0;
    (bind(++parameter, values), ...);
    return *this;
  }

  /// Advances one row and reads its columns, in order. False once there are no more.
  template <class... Values>
  bool next(Values&... values) {
    if (!step()) return false;
    [[maybe_unused]] int column = 0;
    (read(column++, values), ...);
    return true;
  }

  /// Runs to the end and returns the integer in the last row, or 0 without one.
  std::int64_t run();

 private:
  struct Finalize {
    void operator()(sqlite3_stmt* handle) const;
  };

  void rewind();
  bool step();

  void bind(int parameter, int value) { bind(parameter, std::int64_t{value}); }
  void bind(int parameter, std::int64_t value);
  void bind(int parameter, double value);
  void bind(int parameter, const std::optional<double>& value);
  void bind(int parameter, std::string_view text);
  void bind(int parameter, Blob blob);

  void read(int column, int& value);
  void read(int column, std::int64_t& value);
  void read(int column, double& value);
  void read(int column, std::optional<double>& value);
  void read(int column, std::string& text_or_bytes);

  Connection& connection_;
  std::unique_ptr<sqlite3_stmt, Finalize> handle_;
};

enum class Access : std::uint8_t { read, write };

/// One consistent view of the file. It rolls back unless committed.
class Transaction {
 public:
  Transaction(Connection& connection, Access access);
  ~Transaction();
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  void commit() { connection_.execute("COMMIT"); }

 private:
  Connection& connection_;
};

}  // namespace sktune::sqlite
