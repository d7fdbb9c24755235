#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "client/cli/commands.h"
#include "client/cli/fingerprints.h"
#include "client/cli/json.h"
#include "client/cli/matrices.h"
#include "client/cli/record_text.h"
#include "client/cli/report_page.html.h"
#include "client/cli/text.h"
#include "matrix/io/output_file.h"

namespace sktune::cli {
namespace {

/// What is stored about one pattern, seen from the key that was asked for.
struct Finding {
  std::string title;
  client::MatrixSummary matrix;
  client::PlanReport report;
  std::vector<TuningRecord> others;  ///< The nearest key first.
  std::string rule = {};             ///< The plan in the handle's own words, if there is a handle.

  /// Sorts `records` by their distance from the report's key. The nearest becomes the report's
  /// record if it matches, or if `any_will_do`.
  void take(std::vector<TuningRecord> records, bool any_will_do) {
    std::ranges::stable_sort(records, {}, [&](const TuningRecord& record) {
      return compare_keys(record.key, report.key).size();
    });
    report.record.reset();
    if (!records.empty() && (any_will_do || records.front().key == report.key)) {
      report.record = std::move(records.front());
      records.erase(records.begin());
      if (!report.record->race.empty()) report.plan = report.record->race.front().plan;
    }
    others = std::move(records);
  }
};

Finding find_by_matrix(const std::string& file, const client::Handle& matrix,
                       const Arguments& arguments, const client::Client& client) {
  Finding finding{file, matrix.summary(), matrix.report(arguments.use), {}};
  finding.rule = finding.report.plan;
  finding.report.key.location = arguments.location;
  finding.take(client.list_plans(finding.matrix.fingerprint, client::Profiles::include), false);
  return finding;
}

Finding find_by_fingerprint(const std::string& prefix, const Arguments& arguments,
                            const client::Client& client) {
  std::vector<TuningRecord> records = plans_of_pattern(prefix, client::Profiles::include, client);
  const TuningRecord& any = records.front();

  // Only the server knows how it makes a key, so ask it for that of a 1 x 1 matrix.
  Arguments alike = arguments;
  alike.matrix.triangle =
      any.key.options.starts_with("upper") ? client::Triangle::upper : client::Triangle::lower;
  constexpr std::array<std::pair<std::string_view, Purpose>, 5> likeliest_first{
      {{"lu", Purpose::lu},
       {"triangular", Purpose::triangular},
       {"tridiagonal", Purpose::tridiagonal},
       {"product", Purpose::product},
       {"bfs", Purpose::search}}};
  for (const auto& [operation, purpose] : likeliest_first) {
    const auto found = std::ranges::find(
        records, operation, [](const TuningRecord& each) { return each.key.operation; });
    if (alike.purpose != Purpose::direct || found == records.end()) continue;
    alike.purpose = purpose;
    alike.undirected = found->key.options == "undirected";
  }
  constexpr std::array origin{0};
  constexpr std::array one{1.0};
  const client::MatrixView smallest{
      client::Format::coo,         1, 1, std::span<const int>(origin), std::span<const int>(origin),
      std::span<const double>(one)};
  Handles handles = Uploader(alike, Upload::pattern, client).upload(smallest, alike.purpose);
  const client::Handle& probe = handles.matrix();

  Finding finding{prefix, probe.summary(), {}, {}};
  finding.matrix.fingerprint = any.key.fingerprint;
  finding.report.key = probe.report(arguments.use).key;
  finding.report.key.fingerprint = any.key.fingerprint;
  finding.report.key.location = arguments.location;
  finding.take(std::move(records), true);
  if (finding.report.record->key == finding.report.key) {
    finding.report.status.source = client::PlanSource::cached;
  }
  return finding;
}

std::string describe_others(const Finding& finding) {
  std::string text;
  for (const TuningRecord& other : finding.others) {
    text += "\n  " + describe(compare_keys(other.key, finding.report.key));
  }
  return text;
}

std::string describe_miss(const Finding& finding) {
  if (finding.others.empty()) return "no plan is stored for this pattern; `sktune tune` makes one";
  return "no stored plan matches. Those of this pattern differ in" + describe_others(finding);
}

std::string describe(const Finding& finding) {
  const client::PlanReport& report = finding.report;
  if (!report.record) {
    return fmt::format(
        "{}: {}\nfingerprint {}\n{}\n\nUntil then, solves use an estimated plan:\n{}",
        finding.title, cli::describe(finding.matrix), finding.matrix.fingerprint,
        describe_miss(finding), report.plan);
  }
  std::string text = fmt::format("{}\n{}", finding.title, cli::describe(*report.record));
  if (report.record->key.operation == "bfs" && !finding.rule.empty()) {
    text += "\n\nIts levels are classes of frontier, and the rule in use is\n" + finding.rule;
  }
  if (report.record->key != report.key) {
    text += "\n\nThis is the nearest plan, and would not be used here. It differs in\n  " +
            cli::describe(compare_keys(report.record->key, report.key));
  } else if (report.status.source == client::PlanSource::estimated) {
    text += "\n\nThe server is not using this plan; `sktune tune --force` replaces it";
  }
  if (!finding.others.empty()) {
    text += "\n\nThe pattern's other plans differ in" + describe_others(finding);
  }
  return text;
}

void write_page(const std::string& path, const std::string& title, const TuningRecord& record) {
  constexpr std::string_view placeholder = "{{record}}";
  std::string page(report_page_html);
  page.replace(page.find(placeholder), placeholder.size(), page_json(title, record));
  OutputFile file(path);
  file.write(page);
  file.commit();
}

void present(const Finding& finding, const Arguments& arguments) {
  const std::optional<TuningRecord>& record = finding.report.record;
  const bool wants_profile = arguments.csv || !arguments.output.empty();
  if (wants_profile && !record) throw Error(Code::not_found, "NO_PLAN", describe_miss(finding));

  if (!arguments.output.empty()) write_page(arguments.output, finding.title, *record);
  if (arguments.csv) say(profile_csv(*record));
  if (arguments.json) {
    say(report_json(finding.title, finding.matrix, finding.report, finding.others));
  } else if (!wants_profile) {
    say(describe(finding));
  }
}

}  // namespace

ExitStatus show(const Arguments& arguments, client::Client& client) {
  if (const std::string& word = arguments.inputs.front(); names_fingerprint(word)) {
    present(find_by_fingerprint(word, arguments, client), arguments);
    return done;
  }
  return for_each_matrix(arguments.inputs, Upload::pattern, arguments, client,
                         [&](const std::string& file, Handles& handles) {
                           present(find_by_matrix(file, handles.matrix(), arguments, client),
                                   arguments);
                         });
}

}  // namespace sktune::cli
