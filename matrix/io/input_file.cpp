#include "matrix/io/input_file.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <cerrno>
#include <system_error>

#include "matrix/canonical.h"
#include "sktune/error.h"

namespace sktune::io {

void InputFile::Close::operator()(archive* handle) const {
  archive_read_free(handle);
}

InputFile::InputFile(const std::filesystem::path& path)
    : name_(path == "-" ? "standard input" : path.string()), archive_(archive_read_new()) {
  if (path != "-") {
    std::error_code failure;
    if (std::filesystem::is_directory(path, failure)) refuse("this is a folder, not a file");
    if (failure) refuse(failure.message());
  }
  // Named one by one: `support_filter_all` would also run external programs.
  for (const auto support : {archive_read_support_filter_gzip, archive_read_support_filter_bzip2,
                             archive_read_support_filter_xz, archive_read_support_filter_zstd,
                             archive_read_support_format_tar, archive_read_support_format_zip,
                             archive_read_support_format_raw, archive_read_support_format_empty}) {
    support(archive_.get());
  }
  constexpr std::size_t read_bytes = std::size_t{128} << 10;
  const char* file = path == "-" ? nullptr : path.c_str();
  if (archive_read_open_filename(archive_.get(), file, read_bytes) != ARCHIVE_OK) {
    if (archive_errno(archive_.get()) == EACCES) refuse(std::generic_category().message(EACCES));
    refuse_damaged();
  }
  next_member();
}

void InputFile::next_member() {
  member_.reset();
  peeked_.clear();
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(archive_.get(), &entry);
  if (status < ARCHIVE_WARN || status == ARCHIVE_RETRY) refuse_damaged();
  ended_ = status == ARCHIVE_EOF;
  if (!ended_ && archive_format(archive_.get()) != ARCHIVE_FORMAT_RAW) {
    const char* name = archive_entry_pathname(entry);
    member_ = name == nullptr ? "" : name;
  }
}

std::size_t InputFile::read(std::span<char> bytes) {
  std::size_t filled = peeked_.copy(bytes.data(), bytes.size());
  peeked_.erase(0, filled);
  while (filled < bytes.size() && !ended_) {
    const la_ssize_t count =
        archive_read_data(archive_.get(), bytes.data() + filled, bytes.size() - filled);
    if (count < 0) refuse_damaged();
    ended_ = count == 0;
    filled += count;
  }
  return filled;
}

std::string_view InputFile::peek(std::size_t count) {
  std::string head(count, '\0');
  head.resize(read(head));
  peeked_.insert(0, head);
  return std::string_view(peeked_).substr(0, count);
}

std::string InputFile::locate(std::string_view cause, std::int64_t line) const {
  std::string place = member_ ? fmt::format("{} ({})", name_, quote(*member_)) : name_;
  if (line > 0) place += fmt::format(":{}", line);
  return fmt::format("{}: {}", place, cause);
}

void InputFile::refuse(std::string_view cause, std::int64_t line) const {
  throw Error(Code::invalid_argument, "BAD_FILE", locate(cause, line));
}

void InputFile::refuse_damaged() const {
  const char* detail = archive_error_string(archive_.get());
  refuse(fmt::format("the file is damaged or cut short ({})",
                     detail == nullptr ? "it cannot be decompressed" : detail));
}

void InputFile::check_shape(std::int64_t rows, std::int64_t columns, std::int64_t entries,
                            std::int64_t offsets, std::int64_t line) const {
  try {
    sktune::check_shape(rows, columns, entries, offsets);
  } catch (const Error& error) {
    throw Error(error.code(), error.reason(), locate(error.cause(), line));
  }
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 60;
  return fmt::format("{:?}{}", text.substr(0, longest), text.size() > longest ? "..." : "");
}

}  // namespace sktune::io
