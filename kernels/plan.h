// What to run: runs of levels, each with a variant and its settings.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "matrix/pattern.h"

namespace sktune {

enum class Side : std::uint8_t { cpu, gpu };

/// Where a caller's vectors are before and after a run.
enum class Location : std::uint8_t { host, device };

constexpr std::string_view name_of(Side side) {
  return side == Side::cpu ? "cpu" : "gpu";
}
constexpr std::string_view name_of(Location location) {
  return location == Location::host ? "host" : "device";
}
constexpr Side side_of(Location location) {
  return location == Location::host ? Side::cpu : Side::gpu;
}
constexpr Location home_of(Side side) {
  return side == Side::cpu ? Location::host : Location::device;
}

using Settings = std::map<std::string, int, std::less<>>;

struct Choice {
  std::string variant;  ///< Its side, a dot and a word: "gpu.tiles".
  Settings settings;

  [[nodiscard]] Side side() const { return variant.starts_with("gpu.") ? Side::gpu : Side::cpu; }
  bool operator==(const Choice&) const = default;
};

/// The levels from `first` up to, but not including, `end`.
struct LevelRange {
  Index first = 0;
  Index end = 0;

  [[nodiscard]] Index size() const { return end - first; }
  [[nodiscard]] bool contains(Index level) const { return level >= first && level < end; }
  bool operator==(const LevelRange&) const = default;
};

struct Segment {
  LevelRange levels;
  Choice choice;

  bool operator==(const Segment&) const = default;
};

/// Segments in order, from level 0 and without gaps.
using Plan = std::vector<Segment>;

inline constexpr std::size_t max_segments = 8;

/// A line a segment: "levels 0..40 gpu.flow lane_entries=4 warps=8".
std::string to_text(const Plan& plan);

/// Throws BAD_PLAN unless the text is a well-formed plan of `level_count` levels.
Plan parse_plan(std::string_view text, std::int64_t level_count);

/// What is stored: a plan's text and, after a zero byte, whatever else it is only valid with.
struct Payload {
  std::string_view text;
  std::string_view attachment;
};
Payload split_payload(std::string_view bytes);
std::string to_bytes(const Payload& payload);

[[noreturn]] void refuse_plan(const std::string& cause);

}  // namespace sktune
