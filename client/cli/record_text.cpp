#include "client/cli/record_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <sstream>

#include "client/cli/text.h"

namespace sktune::cli {
namespace {

using Table = std::vector<std::vector<std::string>>;

std::string race_table(const TuningRecord& record) {
  Table table;
  for (const RaceResult& result : best_of_each_kind(record)) {
    std::vector<std::string> row{
        describe_devices(result), format_seconds(result.seconds),
        table.empty() ? "stored" : fmt::format("{:.2f}x", result.seconds / record.plan_seconds),
        ""};
    std::istringstream segments(result.plan);
    std::getline(segments, row.back());
    table.push_back(row);
    for (std::string segment; std::getline(segments, segment);) {
      table.push_back({"", "", "", segment});
    }
  }
  return format_table(table, "<>><", "  ");
}

std::string profile_table(const TuningRecord& record) {
  Table table{{"CPU", format_seconds(record.cpu_seconds)}};
  if (record.gpu_seconds) {
    std::int64_t gpu_levels = 0;
    for (const LevelTime& line : record.profile) {
      if (line.oracle_device == "gpu") gpu_levels += line.level_count;
    }
    table.push_back({"GPU", format_seconds(*record.gpu_seconds)});
    table.push_back({"oracle", format_seconds(record.oracle_seconds),
                     fmt::format("each level's faster device: the GPU for {} of {}",
                                 format_count(gpu_levels), format_count(record.levels.count))});
  }
  return format_table(table, "<><", "  ");
}

/// An imported record may hold any text there, and a spreadsheet would run a formula.
std::string_view device_cell(std::string_view device) {
  return device == "cpu" || device == "gpu" ? device : "";
}

}  // namespace

std::vector<KeyDifference> compare_keys(const PlanKey& stored, const PlanKey& wanted) {
  std::vector<KeyDifference> differences;
  const auto compare = [&](const char* part, const auto& text_of) {
    const std::string ours = fmt::to_string(text_of(stored));
    const std::string theirs = fmt::to_string(text_of(wanted));
    if (ours == theirs) return;
    differences.push_back({part, ours.empty() ? "none" : ours, theirs.empty() ? "none" : theirs});
  };
  compare("operation", [](const PlanKey& key) { return key.operation; });
  compare("options", [](const PlanKey& key) { return key.options; });
  compare("precision", [](const PlanKey& key) { return key.precision; });
  compare("right-hand sides", [](const PlanKey& key) { return describe_rhs_class(key.rhs_class); });
  compare("vectors", [](const PlanKey& key) { return key.location; });
  compare("CPU", [](const PlanKey& key) { return key.machine.cpu; });
  compare("threads", [](const PlanKey& key) { return key.machine.threads; });
  compare("GPU", [](const PlanKey& key) { return key.machine.gpu; });
  compare("driver", [](const PlanKey& key) { return key.machine.driver; });
  compare("kernel version", [](const PlanKey& key) { return key.kernel_version; });
  return differences;
}

std::string describe(const std::vector<KeyDifference>& differences) {
  std::string text;
  for (const auto& [part, stored, wanted] : differences) {
    text += fmt::format("{}{}: {}, not {}", text.empty() ? "" : "; ", part, stored, wanted);
  }
  return text;
}

std::string describe(const client::MatrixSummary& matrix) {
  if (matrix.operation != "triangular") {
    return fmt::format("{}{} x {}, {}",
                       matrix.operation == "product" ? "" : matrix.operation + ", ",
                       format_count(matrix.rows), format_count(matrix.columns),
                       count_of(matrix.entries, "entry", "entries"));
  }
  return fmt::format("{} triangle, {}, {}, {}", name_of(matrix.triangle),
                     count_of(matrix.rows, "row", "rows"),
                     count_of(matrix.entries, "entry", "entries"),
                     count_of(matrix.levels.count, "level", "levels"));
}

std::string describe(const Machine& machine) {
  return fmt::format(
      "{}, {}, {}", machine.cpu, count_of(machine.threads, "thread", "threads"),
      machine.gpu.empty() ? "no GPU" : fmt::format("{} (driver {})", machine.gpu, machine.driver));
}

std::string describe_rhs_class(int rhs_class) {
  if (rhs_class == 8) return "2 to 15";
  return rhs_class == 64 ? "16 or more" : std::to_string(rhs_class);
}

std::string describe_time(std::int64_t unix_seconds) {
  const std::time_t time = unix_seconds;
  std::tm parts{};
  if (localtime_r(&time, &parts) == nullptr) return "at an unknown time";
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M", &parts)};
}

std::string describe_devices(const RaceResult& result) {
  if (result.devices == "cpu") return "all CPU";
  return result.devices == "gpu" ? "all GPU" : result.devices;
}

std::vector<RaceResult> best_of_each_kind(const TuningRecord& record) {
  std::vector<RaceResult> best;
  for (const RaceResult& result : record.race) {
    if (std::ranges::count(best, result.devices, &RaceResult::devices) == 0) best.push_back(result);
  }
  return best;
}

std::string describe(const TuningRecord& record) {
  const PlanKey& key = record.key;
  const LevelSummary& levels = record.levels;
  const Table facts{
      {"fingerprint", key.fingerprint},
      {"size", fmt::format("{}, {}", count_of(record.rows, "row", "rows"),
                           count_of(record.entries, "entry", "entries"))},
      {"levels", fmt::format("{}, of {} to {} rows (mean {:.1f})", format_count(levels.count),
                             format_count(levels.least_rows), format_count(levels.greatest_rows),
                             levels.mean_rows)},
      {"plan for", fmt::format("{}, {}, {}, {} right-hand side{}, vectors on the {}", key.operation,
                               key.options, key.precision, describe_rhs_class(key.rhs_class),
                               key.rhs_class == 1 ? "" : "s", key.location)},
      {"machine", describe(key.machine)},
      {"tuned", fmt::format("{}, in {} at {} effort", describe_time(record.tuned_at_unix_seconds),
                            format_seconds(record.tuning_seconds), record.effort)}};
  return fmt::format(
      "{}\n\nThe best whole plans of the {} raced, copies and hand-overs included\n{}\n\n"
      "Sums of the levels' times, without copies or hand-overs\n{}",
      format_table(facts, "<<", "  "), record.race.size(), race_table(record),
      profile_table(record));
}

std::string profile_csv(const TuningRecord& record) {
  std::string text =
      "level,rows,entries,cpu_seconds,gpu_seconds,oracle_device,plan_device,level_count";
  for (const LevelTime& line : record.profile) {
    text += fmt::format("\n{},{},{},{},{},{},{},{}", line.first_level, line.rows, line.entries,
                        line.cpu_seconds, line.gpu_seconds ? fmt::to_string(*line.gpu_seconds) : "",
                        device_cell(line.oracle_device), device_cell(line.plan_device),
                        line.level_count);
  }
  return text;
}

}  // namespace sktune::cli
