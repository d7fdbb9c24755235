// The matrix files that a command names, each in turn.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "client/cli/upload.h"

namespace sktune::cli {

using FileAction = std::function<void(const std::string& file, GraphFile& contents)>;
using MatrixAction = std::function<void(const std::string& file, Handles& handles)>;

/// Reads each file and calls `action` on it. An error about one matrix is reported, with rows
/// counted as its file counts them, and the others still get their turn.
ExitStatus for_each_file(const std::vector<std::string>& files, const Arguments& arguments,
                         const FileAction& action);

/// Likewise, and uploads each.
ExitStatus for_each_matrix(const std::vector<std::string>& files, Upload upload,
                           const Arguments& arguments, client::Client& client,
                           const MatrixAction& action);

/// The names, with each folder replaced by the matrix files under it, in order.
std::vector<std::string> expand_folders(const std::vector<std::string>& names);

}  // namespace sktune::cli
