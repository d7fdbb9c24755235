// The log on standard error.
#pragma once

#include <cstdint>

namespace sktune {

/// `brief` has no time, and is for a terminal.
enum class LogFormat : std::uint8_t { text, json, brief };

/// Makes spdlog's default logger write a line for each message, whatever characters that holds, and
/// count repeats instead of writing them.
void start_log(const char* program, LogFormat format);

}  // namespace sktune
