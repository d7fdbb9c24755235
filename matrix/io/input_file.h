// The bytes of a file or of standard input, decompressed, and the members of a tar or zip archive.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

struct archive;

namespace sktune::io {

class InputFile {
 public:
  /// "-" is standard input. The compression is known by the content, whatever the name.
  explicit InputFile(const std::filesystem::path& path);

  /// The archive member being read. Absent for a plain file, and after the last member.
  [[nodiscard]] const std::optional<std::string>& member() const { return member_; }
  void next_member();

  /// Fills `bytes`, or less of it where the file or the member ends. Returns how much.
  std::size_t read(std::span<char> bytes);
  /// Up to `count` bytes that `read` has yet to return.
  std::string_view peek(std::size_t count);

  /// Throws BAD_FILE as "FILE: cause", or with a line, counted from 1, as "FILE:LINE: cause".
  [[noreturn]] void refuse(std::string_view cause, std::int64_t line = 0) const;
  /// `check_shape`, with the file's name in its errors.
  void check_shape(std::int64_t rows, std::int64_t columns, std::int64_t entries,
                   std::int64_t offsets = 0, std::int64_t line = 0) const;

 private:
  struct Close {
    void operator()(archive* handle) const;
  };

  [[nodiscard]] std::string locate(std::string_view cause, std::int64_t line) const;
  [[noreturn]] void refuse_damaged() const;

  std::string name_;
  std::unique_ptr<archive, Close> archive_;
  std::optional<std::string> member_;
  bool ended_ = false;
  std::string peeked_;
};

/// A piece of a file, made short and printable for a message.
std::string quote(std::string_view text);

inline constexpr std::string_view complex_cause =
    "the values are complex, and sktune solves only real systems";

}  // namespace sktune::io
