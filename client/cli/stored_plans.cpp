// The subcommands that work on the database alone: list, forget, export and import.
#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "client/cli/commands.h"
#include "client/cli/fingerprints.h"
#include "client/cli/json.h"
#include "client/cli/matrices.h"
#include "client/cli/record_text.h"
#include "client/cli/text.h"
#include "matrix/io/input_file.h"
#include "matrix/io/output_file.h"
#include "matrix/io/text_reader.h"

namespace sktune::cli {
namespace {

/// Machines are numbered in a column and named below the table, since their names are long.
std::string plans_table(const std::vector<TuningRecord>& records, const Machine& here) {
  std::vector<Machine> machines;
  std::vector<std::vector<std::string>> table{{"fingerprint", "rows", "entries", "levels", "for",
                                               "right-hand sides", "vectors", "plan", "time",
                                               "machine", "tuned"}};
  for (const TuningRecord& record : records) {
    const PlanKey& key = record.key;
    const auto machine = std::ranges::find(machines, key.machine) - machines.begin();
    if (machine == std::ssize(machines)) machines.push_back(key.machine);
    table.push_back({key.fingerprint.substr(0, 12), format_count(record.rows),
                     format_count(record.entries), format_count(record.levels.count),
                     key.operation + " " + key.options + " " + key.precision,
                     describe_rhs_class(key.rhs_class), key.location,
                     record.race.empty() ? "" : describe_devices(record.race.front()),
                     format_seconds(record.plan_seconds), std::to_string(machine + 1),
                     describe_time(record.tuned_at_unix_seconds)});
  }
  std::string text = format_table(table, "<>>><<<<>><") + '\n';
  for (int number = 1; const Machine& machine : machines) {
    text += fmt::format("\nmachine {}{}: {}", number++, machine == here ? " (this one)" : "",
                        describe(machine));
  }
  return text;
}

std::vector<TuningRecord> read_plan_file(const std::string& path) {
  constexpr std::size_t max_bytes = std::size_t{1} << 30;
  io::InputFile file(path);
  io::TextReader text(file);
  std::string json;
  for (Buffer<char> block; text.next_block(block);) {
    json.append(block.data(), block.size());
    if (json.size() > max_bytes) file.refuse("it is past the limit of 1 GiB; export it in parts");
  }
  try {
    return client::plans_from_json(json);
  } catch (const Error& error) {
    file.refuse(error.what());
  }
}

std::string count_of_plans(std::int64_t count) {
  return count_of(count, "plan", "plans");
}

}  // namespace

ExitStatus list_plans(const Arguments& arguments, client::Client& client) {
  const std::vector<TuningRecord> records = client.list_plans(arguments.fingerprint);
  if (arguments.json) {
    for (const TuningRecord& record : records) say(record_json(record));
  } else if (records.empty()) {
    // Naming the place shows up a mistyped --db.
    say("no plans in " + printable(arguments.server.empty()
                                       ? arguments.embedded.engine.database.string()
                                       : arguments.server));
  } else {
    say(plans_table(records, client.hardware().machine));
  }
  return done;
}

ExitStatus forget_plans(const Arguments& arguments, client::Client& client) {
  // Every name is resolved first, so that one mistake removes nothing.
  std::set<std::string> fingerprints;
  std::vector<std::string> files;
  for (const std::string& word : arguments.inputs) {
    if (names_fingerprint(word)) {
      fingerprints.insert(
          plans_of_pattern(word, client::Profiles::omit, client)[0].key.fingerprint);
    } else {
      files.push_back(word);
    }
  }
  const auto note_fingerprints = [&](const std::string& /*file*/, const GraphFile& contents) {
    const auto own = fingerprints_of(view_of(contents.matrix), arguments, client);
    fingerprints.insert(own.begin(), own.end());
  };
  if (for_each_file(files, arguments, note_fingerprints) != done) return failed;

  std::int64_t count = arguments.all ? client.forget_plans("") : 0;
  for (const std::string& fingerprint : fingerprints) count += client.forget_plans(fingerprint);
  say(arguments.json ? count_json("forgotten", count) : "forgot " + count_of_plans(count));
  return done;
}

ExitStatus export_plans(const Arguments& arguments, client::Client& client) {
  const auto records = client.list_plans(arguments.fingerprint, client::Profiles::include);
  // A mistyped --db would otherwise replace a good file by an empty one.
  if (records.empty()) throw Error(Code::not_found, "NO_PLAN", "there are no plans to export");

  const std::string path = arguments.output.empty() ? "-" : arguments.output;
  OutputFile file(path);
  file.write(client::plans_to_json(records));
  file.commit();
  if (path != "-") {
    say(arguments.json ? count_json("exported", std::ssize(records))
                       : "exported " + count_of_plans(std::ssize(records)));
  }
  return done;
}

ExitStatus import_plans(const Arguments& arguments, client::Client& client) {
  std::vector<TuningRecord> records;
  for (const std::string& path : arguments.inputs) {
    std::ranges::move(read_plan_file(path), std::back_inserter(records));
  }
  client.import_plans(records);
  say(arguments.json ? count_json("imported", std::ssize(records))
                     : "imported " + count_of_plans(std::ssize(records)));

  const Machine here = client.hardware().machine;
  const auto is_usable = [&](const TuningRecord& record) { return record.key.machine == here; };
  if (!records.empty() && std::ranges::none_of(records, is_usable)) {
    PlanKey wanted = records.front().key;
    wanted.machine = here;
    complain("none is for this machine; the first differs in " +
             describe(compare_keys(records.front().key, wanted)));
  }
  return done;
}

}  // namespace sktune::cli
