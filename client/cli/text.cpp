#include "client/cli/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

namespace sktune::cli {
namespace {

/// In UTF-8 characters.
std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown(text);
  std::ranges::replace_if(
      shown, [](unsigned char letter) { return std::iscntrl(letter) != 0 && letter != '\n'; }, '?');
  return shown;
}

void say(std::string_view text, std::FILE* stream) {
  fmt::print(stream, "{}\n", printable(text));
  std::fflush(stream);
}

void complain(std::string_view text) {
  say(fmt::format("sktune: {}", text), stderr);
}

std::string format_seconds(double seconds) {
  constexpr std::array units{"s", "ms", "µs", "ns"};
  std::size_t unit = 0;
  for (; seconds != 0 && std::abs(seconds) < 0.9995 && unit + 1 < units.size(); ++unit) {
    seconds *= 1000;
  }
  const int decimals = (seconds < 99.95 ? 1 : 0) + (seconds < 9.995 ? 1 : 0);
  return fmt::format("{:.{}f} {}", seconds, decimals, units[unit]);
}

std::string format_count(std::int64_t count) {
  std::string digits = std::to_string(count);
  for (auto place = std::ssize(digits) - 3; place > (count < 0 ? 1 : 0); place -= 3) {
    digits.insert(digits.begin() + place, ',');
  }
  return digits;
}

std::string count_of(std::int64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", format_count(count), count == 1 ? one : many);
}

std::string format_table(const std::vector<std::vector<std::string>>& rows,
                         std::string_view alignment, std::string_view indent) {
  std::vector<std::size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], width_of(row[column]));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    if (!text.empty()) text += '\n';
    text += indent;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - width_of(row[column]), ' ');
      text += (alignment[column] == '>' ? padding + row[column] : row[column] + padding) + "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1);
  }
  return text;
}

std::string_view name_of(client::PlanSource source) {
  if (source == client::PlanSource::estimated) return "estimated";
  return source == client::PlanSource::tuned ? "tuned" : "cached";
}

std::string_view name_of(client::Triangle triangle) {
  return triangle == client::Triangle::upper ? "upper" : "lower";
}

std::string_view name_of(client::PreconditionerKind kind) {
  if (kind == client::PreconditionerKind::jacobi) return "jacobi";
  return kind == client::PreconditionerKind::ic0 ? "ic0" : "ilu0";
}

}  // namespace sktune::cli
