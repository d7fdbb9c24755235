#include "server/rpc/log.h"

#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/dup_filter_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <array>
#include <nlohmann/json.hpp>

namespace sktune {
namespace {

/// The message as the inside of a JSON string. An imported plan or a certificate may have put a
/// line break or a terminal's commands into it.
class EscapedMessage final : public spdlog::custom_flag_formatter {
 public:
  void format(const spdlog::details::log_msg& message, const std::tm& /*time*/,
              spdlog::memory_buf_t& line) override {
    const std::string quoted =
        nlohmann::json(std::string_view(message.payload.data(), message.payload.size()))
            .dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
    line.append(std::string_view(quoted).substr(1, quoted.size() - 2));
  }

  [[nodiscard]] std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<EscapedMessage>();
  }
};

}  // namespace

void start_log(const char* program, LogFormat format) {
  constexpr std::array patterns{
      "[%Y-%m-%d %T.%e] [%l] %*",
      R"({"time": "%Y-%m-%dT%T.%f%z", "level": "%l", "thread": %t, "message": "%*"})",
      "%n: %l: %*"};
  auto formatter = std::make_unique<spdlog::pattern_formatter>();
  formatter->add_flag<EscapedMessage>('*').set_pattern(patterns.at(static_cast<int>(format)));
  // A lost device fails every solve in the same words.
  const auto sink = std::make_shared<spdlog::sinks::dup_filter_sink_mt>(std::chrono::seconds(5));
  sink->add_sink(std::make_shared<spdlog::sinks::stderr_sink_mt>());
  sink->set_formatter(std::move(formatter));
  spdlog::set_default_logger(std::make_shared<spdlog::logger>(program, sink));
}

}  // namespace sktune
