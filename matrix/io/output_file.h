// A file that appears whole or not at all.
#pragma once

#include <cstdio>
#include <filesystem>
#include <string_view>

namespace sktune {

/// Writes beside the target and renames on `commit`, so that a failure leaves an earlier file as it
/// was. "-" is standard output; that, a pipe or a device is written directly.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view bytes);
  void commit();

 private:
  /// Throws WRITE_FAILED, with `errno`'s words, unless `succeeded`.
  void require(bool succeeded) const;

  std::filesystem::path name_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;  ///< Empty when writing directly, and once committed.
  std::FILE* stream_ = nullptr;
};

}  // namespace sktune
