#include <fmt/core.h>

#include <filesystem>

#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/matrices.h"
#include "client/cli/progress_bar.h"
#include "client/cli/record_text.h"
#include "client/cli/text.h"

namespace sktune::cli {
namespace {

client::PlanReport tune_with_bar(const std::string& file, client::Handle& matrix,
                                 const Arguments& arguments) {
  ProgressBar bar(std::filesystem::path(file).filename().string());
  return matrix.tune({.use = arguments.use,
                      .effort = arguments.effort,
                      .force = arguments.force,
                      .progress = [&](const std::string& phase, double fraction) {
                        bar.update(phase, fraction);
                      }});
}

std::string describe_outcome(const client::PlanReport& report) {
  if (!report.record) return "there is nothing to tune";
  std::string text =
      report.status.source == client::PlanSource::tuned
          ? fmt::format("tuned in {}:", format_seconds(report.record->tuning_seconds))
          : "already tuned:";
  for (const RaceResult& result : best_of_each_kind(*report.record)) {
    const bool is_first = text.ends_with(':');
    text += fmt::format("{} {} {}{}", is_first ? "" : ",", describe_devices(result),
                        format_seconds(result.seconds), is_first ? " (stored)" : "");
  }
  return text;
}

}  // namespace

ExitStatus tune(const Arguments& arguments, client::Client& client) {
  // Plans found without the GPU would go unused once it is visible.
  if (const std::string advice = client.hardware().advice; !advice.empty()) complain(advice);

  const auto tune_and_report = [&](const std::string& file, Handles& handles) {
    const client::MatrixSummary& summary = handles.matrix().summary();
    const client::PlanReport report = tune_with_bar(file, handles.matrix(), arguments);
    std::string text =
        fmt::format("{}: {}\n  {}", file, describe(summary), describe_outcome(report));
    if (arguments.purpose != Purpose::iteration) {
      return say(arguments.json ? report_json(file, summary, report) : text);
    }
    std::optional<client::PlanReport> other;
    if (handles.preconditioner) {
      other = tune_with_bar(file, *handles.preconditioner, arguments);
      text += fmt::format("\n  {} {}", handles.preconditioner->summary().operation,
                          describe_outcome(*other));
    }
    say(arguments.json ? tuned_iteration_json(file, summary, arguments, report, other) : text);
  };
  return for_each_matrix(expand_folders(arguments.inputs), Upload::pattern, arguments, client,
                         tune_and_report);
}

}  // namespace sktune::cli
