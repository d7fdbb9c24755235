#include "client/cli/matrices.h"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "client/cli/json.h"
#include "client/cli/text.h"

namespace sktune::cli {
namespace {

namespace fs = std::filesystem;

/// The server words its remedies for every client; these are the flags that go with them.
std::string_view flags_for(const Error& error, Purpose purpose) {
  const bool is_pivot = error.reason() == "MISSING_DIAGONAL" || error.reason() == "ZERO_PIVOT" ||
                        error.reason() == "NOT_POSITIVE_DEFINITE";
  if (error.reason() == "OVER_BUDGET") return " (--host-memory)";
  if (purpose == Purpose::iteration) return is_pivot ? " (see --preconditioner)" : "";
  if (error.reason() == "NOT_TRIANGULAR") return " (--lower or --upper)";
  if (error.reason() == "NOT_TRIDIAGONAL") return " (--method)";
  if (error.reason() == "TOO_MUCH_FILL") return " (--ordering, --method or --memory-budget)";
  if (error.reason() == "MISSING_DIAGONAL") return " (--unit-diagonal)";
  return "";
}

}  // namespace

ExitStatus for_each_file(const std::vector<std::string>& files, const Arguments& arguments,
                         const FileAction& action) {
  ExitStatus status = done;
  for (const std::string& file : files) {
    std::optional<int> first_index;  // Absent until the file has been read.
    try {
      GraphFile contents = arguments.purpose == Purpose::search ? read_graph_file(file)
                                                                : GraphFile{read_matrix_file(file)};
      first_index = contents.first_index;
      action(file, contents);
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

ExitStatus for_each_matrix(const std::vector<std::string>& files, Upload upload,
                           const Arguments& arguments, client::Client& client,
                           const MatrixAction& action) {
  Uploader uploader(arguments, upload, client);
  return for_each_file(files, arguments, [&](const std::string& file, GraphFile& contents) {
    Handles handles = uploader.upload(view_of(contents.matrix), arguments.purpose);
    contents.matrix = {.rows = contents.matrix.rows, .outer = {}, .inner = {}, .values = {}};
    handles.names = std::move(contents);
    action(file, handles);
    if (handles.lu) uploader.offer(*std::move(handles.lu));
  });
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

}  // namespace sktune::cli
