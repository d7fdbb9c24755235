#include "matrix/io/output_file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "sktune/error.h"

namespace sktune {

namespace fs = std::filesystem;

OutputFile::OutputFile(fs::path path) : name_(std::move(path)) {
  std::error_code ignored;  // Whatever is wrong with the path, opening it says so.
  const fs::file_status earlier = fs::status(name_, ignored);
  if (name_ == "-") {
    stream_ = stdout;
  } else if (fs::exists(earlier) && !fs::is_regular_file(earlier)) {
    stream_ = std::fopen(name_.c_str(), "wbe");
  } else {
    // As if written in place: a link still leads to the file, and its permissions hold.
    require(!fs::exists(earlier) || access(name_.c_str(), W_OK) == 0);
    target_ = fs::exists(earlier) ? fs::canonical(name_, ignored) : name_;
    temporary_ = target_.parent_path() / fmt::format(".sktune-{:08x}.tmp", std::random_device{}());
    stream_ = std::fopen(temporary_.c_str(), "wbxe");
    if (stream_ != nullptr && fs::exists(earlier)) {
      fs::permissions(temporary_, earlier.permissions(), ignored);
    }
  }
  require(stream_ != nullptr);
}

OutputFile::~OutputFile() {
  if (stream_ != stdout) std::fclose(stream_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  require(bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, stream_) == 1);
}

void OutputFile::commit() {
  require(std::fflush(stream_) == 0);
  if (temporary_.empty()) return;
  require(fsync(fileno(stream_)) == 0);
  require(std::rename(temporary_.c_str(), target_.c_str()) == 0);
  temporary_.clear();
}

void OutputFile::require(bool succeeded) const {
  if (succeeded) return;
  const std::string cause = std::generic_category().message(errno);
  throw Error(Code::failed_precondition, "WRITE_FAILED",
              fmt::format("{}: cannot write: {}", name_.string(), cause));
}

}  // namespace sktune
