// Files of tokens, keys and certificates, at either end.
#pragma once

#include <cerrno>
#include <fstream>
#include <sstream>
#include <string>
#include <system_error>
#include <utility>

#include "sktune/error.h"

namespace sktune::wire {

[[noreturn]] inline void refuse_credentials(std::string cause) {
  throw Error(Code::invalid_argument, "BAD_CREDENTIALS", std::move(cause));
}

/// Empty for no file. Throws BAD_CREDENTIALS.
inline std::string read_secret(const std::string& file) {
  if (file.empty()) return "";
  const std::ifstream stream(file);
  if (!stream) refuse_credentials(file + ": " + std::generic_category().message(errno));
  std::ostringstream contents;
  if (!(contents << stream.rdbuf())) refuse_credentials(file + ": there is nothing to read");
  return std::move(contents).str();
}

}  // namespace sktune::wire
