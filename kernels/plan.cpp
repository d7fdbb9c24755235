#include "kernels/plan.h"

#include <fmt/format.h>

#include <sstream>

#include "sktune/error.h"

namespace sktune {
namespace {

Segment parse_segment(const std::string& line) {
  std::istringstream words(line);
  Segment segment;
  std::string word;
  char dot = 0;
  words >> word >> segment.levels.first >> dot >> dot >> segment.levels.end >>
      segment.choice.variant;
  while (std::getline(words >> std::ws, word, '=')) words >> segment.choice.settings[word];
  return segment;
}

}  // namespace

void refuse_plan(const std::string& cause) {
  throw Error(Code::invalid_argument, "BAD_PLAN", "the plan can't be used: " + cause);
}

std::string to_text(const Plan& plan) {
  std::string text;
  for (const auto& [levels, choice] : plan) {
    if (!text.empty()) text += '\n';
    text += fmt::format("levels {}..{} {}", levels.first, levels.end, choice.variant);
    for (const auto& [name, value] : choice.settings) text += fmt::format(" {}={}", name, value);
  }
  return text;
}

Payload split_payload(std::string_view bytes) {
  const std::size_t end = bytes.find('\0');
  return {bytes.substr(0, end), end == std::string_view::npos ? "" : bytes.substr(end + 1)};
}

std::string to_bytes(const Payload& payload) {
  std::string bytes(payload.text);
  if (!payload.attachment.empty()) bytes.append(1, '\0').append(payload.attachment);
  return bytes;
}

Plan parse_plan(std::string_view text, std::int64_t level_count) {
  Plan plan;
  std::istringstream lines{std::string(text)};
  for (std::string line; plan.size() < max_segments && std::getline(lines, line);) {
    plan.push_back(parse_segment(line));
  }
  // A plan has one spelling, so this catches whatever the lenient reading above let through.
  if (to_text(plan) != text) refuse_plan("its text is malformed");

  Index next = 0;
  for (const Segment& segment : plan) {
    if (segment.levels.first != next || segment.levels.end <= next) {
      refuse_plan("its segments are not consecutive");
    }
    next = segment.levels.end;
  }
  if (next != level_count) {
    refuse_plan(fmt::format("it covers {} levels of {}", next, level_count));
  }
  return plan;
}

}  // namespace sktune
