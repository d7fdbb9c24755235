// The one way that sktune reports a failure, in the server and in its C++ client.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

namespace sktune {

/// The gRPC status codes, with gRPC's numbers.
enum class Code : std::uint8_t {
  cancelled = 1,
  unknown = 2,
  invalid_argument = 3,
  deadline_exceeded = 4,
  not_found = 5,
  already_exists = 6,
  permission_denied = 7,
  resource_exhausted = 8,
  failed_precondition = 9,
  aborted = 10,
  out_of_range = 11,
  unimplemented = 12,
  internal = 13,
  unavailable = 14,
  data_loss = 15,
  unauthenticated = 16,
};

/// The place in a matrix or a vector that an error is about, counted from 0.
struct Position {
  std::optional<std::int64_t> row = std::nullopt;
  std::optional<std::int64_t> column = std::nullopt;
};

class Error : public std::runtime_error {
 public:
  /// `reason` is a stable word for programs, such as ZERO_PIVOT. `cause` is for people, and leaves
  /// the position out so that each interface can count in its own way.
  Error(Code code, std::string reason, std::string cause, Position position = {})
      : std::runtime_error(describe(cause, position, 0)),
        code_(code),
        reason_(std::move(reason)),
        cause_(std::move(cause)),
        position_(position) {}

  [[nodiscard]] Code code() const { return code_; }
  [[nodiscard]] const std::string& reason() const { return reason_; }
  [[nodiscard]] const std::string& cause() const { return cause_; }
  [[nodiscard]] const Position& position() const { return position_; }

  /// `what()`, with rows and columns counted from `base`.
  [[nodiscard]] std::string message(int base) const { return describe(cause_, position_, base); }

 private:
  static std::string describe(const std::string& cause, const Position& position, int base) {
    std::string place;
    if (position.row) place = "row " + std::to_string(*position.row + base);
    if (position.row && position.column) place += ", ";
    if (position.column) place += "column " + std::to_string(*position.column + base);
    return place.empty() ? cause : place + ": " + cause;
  }

  Code code_;
  std::string reason_;
  std::string cause_;
  Position position_;
};

}  // namespace sktune
