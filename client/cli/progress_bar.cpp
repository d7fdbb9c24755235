#include "client/cli/progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "client/cli/text.h"

namespace sktune::cli {
namespace {

constexpr std::string_view erase_line = "\r\033[K";

bool is_capable_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && kind != nullptr && std::string_view(kind) != "dumb";
}

}  // namespace

ProgressBar::ProgressBar(std::string_view label)
    : label_(printable(label)), visible_(is_capable_terminal()) {
  std::ranges::replace(label_, '\n', '?');
}

ProgressBar::~ProgressBar() {
  if (!drawn_.empty()) std::fwrite(erase_line.data(), erase_line.size(), 1, stderr);
}

void ProgressBar::update(std::string_view phase, double fraction) {
  if (!visible_) return;
  constexpr int width = 24;
  fraction = std::clamp(fraction, 0.0, 1.0);
  std::string line =
      fmt::format("[{:<{}}] {:3.0f}% {:7} {}", std::string(static_cast<int>(fraction * width), '#'),
                  width, 100 * fraction, printable(phase), label_);
  if (line == drawn_) return;
  // Wrapping is off while it is drawn: only the last row of a wrapped line could be erased.
  fmt::print(stderr, "{}\033[?7l{}\033[?7h", erase_line, line);
  drawn_ = std::move(line);
}

}  // namespace sktune::cli
