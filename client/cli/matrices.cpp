#include "client/cli/matrices.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <span>

#include "client/cli/json.h"
#include "client/cli/text.h"

namespace sktune::cli {
namespace {

namespace fs = std::filesystem;

client::MatrixView view_of(const MatrixInput& matrix) {
  const auto indices = [](const auto& array) { return client::Indices(std::span(array)); };
  const auto values = [](const auto& array) { return client::Values(std::span(array)); };
  client::MatrixView view{.rows = matrix.rows,
                          .columns = matrix.columns,
                          .outer = std::visit(indices, matrix.outer),
                          .inner = std::visit(indices, matrix.inner)};
  if (matrix.format == Format::csc) view.format = client::Format::csc;
  if (matrix.format == Format::coo) view.format = client::Format::coo;
  if (matrix.values) view.values = std::visit(values, *matrix.values);
  return view;
}

/// The server words its remedies for every client; these are the flags that go with them.
std::string_view flags_for(const Error& error, Purpose purpose) {
  const bool is_pivot = error.reason() == "MISSING_DIAGONAL" || error.reason() == "ZERO_PIVOT" ||
                        error.reason() == "NOT_POSITIVE_DEFINITE";
  if (purpose == Purpose::iteration) return is_pivot ? " (see --preconditioner)" : "";
  if (error.reason() == "NOT_TRIANGULAR") return " (--lower or --upper)";
  if (error.reason() == "NOT_TRIDIAGONAL") return " (--method)";
  if (error.reason() == "TOO_MUCH_FILL") return " (--ordering, --method or --memory-budget)";
  if (error.reason() == "MISSING_DIAGONAL") return " (--unit-diagonal)";
  return "";
}

/// Says whether `attempt` got through, which it may fail to do for this reason alone.
bool avoids(std::string_view reason, const std::function<void()>& attempt) {
  try {
    attempt();
    return true;
  } catch (const Error& error) {
    if (error.reason() != reason) throw;
    return false;
  }
}

}  // namespace

client::Handle& Handles::matrix() {
  if (triangular) return *triangular;
  if (lu) return *lu;
  if (graph) return *graph;
  if (tridiagonal && !general) return *tridiagonal;
  return general.value();
}

Handles upload_for(const Arguments& arguments, const client::MatrixView& whole, Upload upload,
                   const client::Client& client, std::optional<client::Lu>* sequence) {
  client::MatrixView matrix = whole;
  if (upload != Upload::with_values) matrix.values.reset();
  client::TriangularOptions options = arguments.matrix;
  const client::Precision precision = options.precision;
  const bool keep_plan = options.keep_plan = arguments.repeat > 1;  // Repeats time one plan.
  // An embedded server never restarts.
  const bool keep_copy = options.keep_copy = !arguments.server.empty();
  Handles handles;
  if (arguments.purpose == Purpose::search) {
    handles.graph = client.graph(matrix, {arguments.undirected, keep_plan, keep_copy});
    return handles;
  }
  const bool only_names = upload == Upload::fingerprints;
  const bool is_free = arguments.purpose == Purpose::direct;
  /// Makes the handle if it was asked for, or if the choice is free and the matrix is of its kind.
  const auto makes = [&](Purpose purpose, bool may_suit, std::string_view misfit,
                         const auto& make) {
    if (arguments.purpose != purpose) return is_free && may_suit && avoids(misfit, make);
    make();
    return true;
  };
  if (makes(Purpose::triangular, !only_names, "NOT_TRIANGULAR",
            [&] { handles.triangular = client.triangular(matrix, options); })) {
    return handles;
  }
  // Every matrix of two rows is tridiagonal, and an LU tells more about it.
  const bool may_be_tridiagonal =
      matrix.rows > 2 && matrix.rows == matrix.columns &&
      (sequence == nullptr || !*sequence || (*sequence)->summary().rows != matrix.rows);
  const bool is_tridiagonal =
      makes(Purpose::tridiagonal, may_be_tridiagonal, "NOT_TRIDIAGONAL", [&] {
        handles.tridiagonal =
            client.tridiagonal(matrix, {1, false, precision, keep_plan, keep_copy});
      });
  if (is_tridiagonal && !(only_names && is_free)) return handles;
  if (!only_names && (is_free || arguments.purpose == Purpose::lu)) {
    if (sequence != nullptr && *sequence && upload == Upload::with_values &&
        avoids("PATTERN_CHANGED", [&] { (*sequence)->update_values(whole); })) {
      handles.lu.swap(*sequence);
      return handles;
    }
    if (sequence != nullptr) sequence->reset();
    handles.lu = client.lu(whole, {arguments.lu, precision, keep_plan, keep_copy});
    return handles;
  }
  handles.general = client.matrix(matrix, {arguments.storage, precision, keep_plan, keep_copy});
  if (arguments.preconditioner && !only_names) {
    handles.preconditioner =
        client.preconditioner(matrix, *arguments.preconditioner, {precision, keep_plan, keep_copy});
  }
  return handles;
}

ExitStatus for_each_matrix(const std::vector<std::string>& files, Upload upload,
                           const Arguments& arguments, client::Client& client,
                           const MatrixAction& action) {
  ExitStatus status = done;
  std::optional<client::Lu> sequence;
  for (const std::string& file : files) {
    std::optional<int> first_index;  // Absent until the file has been read.
    try {
      Handles handles = [&] {
        GraphFile contents = arguments.purpose == Purpose::search
                                 ? read_graph_file(file)
                                 : GraphFile{read_matrix_file(file)};
        first_index = contents.first_index;
        Handles made = upload_for(arguments, view_of(contents.matrix), upload, client, &sequence);
        contents.matrix = {.rows = contents.matrix.rows, .outer = {}, .inner = {}, .values = {}};
        made.names = std::move(contents);
        return made;
      }();
      action(file, handles);
      if (handles.lu) sequence.swap(handles.lu);
    } catch (const Error& error) {
      if (error.code() == Code::unavailable) throw;
      // A reader's errors name their file already.
      const std::string message =
          first_index
              ? fmt::format("{}: {}{}", file == "-" ? "standard input" : file,
                            error.message(*first_index), flags_for(error, arguments.purpose))
              : error.what();
      complain(message);
      if (arguments.json) say(failure_json(file, error.reason(), message));
      status = failed;
    }
  }
  return status;
}

std::vector<std::string> expand_folders(const std::vector<std::string>& names) {
  std::vector<std::string> files;
  for (const std::string& name : names) {
    if (std::error_code absent; !fs::is_directory(name, absent)) {
      files.push_back(name);
      continue;
    }
    std::set<std::string> found;
    for (fs::recursive_directory_iterator entry(name), end; entry != end; ++entry) {
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (entry->is_regular_file() && has_matrix_extension(entry->path())) {
        found.insert(entry->path());
      }
    }
    if (found.empty()) {
      throw Error(Code::not_found, "BAD_FILE", name + ": the folder holds no matrix files");
    }
    files.insert(files.end(), found.begin(), found.end());
  }
  return files;
}

bool names_fingerprint(const std::string& word) {
  return is_fingerprint_prefix(word) && !fs::is_regular_file(word);
}

std::vector<TuningRecord> plans_of_pattern(const std::string& prefix, client::Profiles profiles,
                                           const client::Client& client) {
  std::vector<TuningRecord> records = client.list_plans(prefix, profiles);
  std::set<std::string> fingerprints;
  for (const TuningRecord& record : records) fingerprints.insert(record.key.fingerprint);
  if (fingerprints.empty()) {
    throw Error(Code::not_found, "NO_PLAN",
                prefix + " is neither a file nor the start of a stored plan's fingerprint");
  }
  if (fingerprints.size() > 1) {
    throw Error(Code::invalid_argument, "AMBIGUOUS_FINGERPRINT",
                fmt::format("{} starts several fingerprints:\n  {}", prefix,
                            fmt::join(fingerprints, "\n  ")));
  }
  return records;
}

}  // namespace sktune::cli
