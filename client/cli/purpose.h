// What a command's matrices are for, from the flags that say so together.
#pragma once

#include <CLI/CLI.hpp>

#include "client/cli/arguments.h"

namespace sktune::cli {

/// Reads `--op`, `--method` and `--preconditioner`. Throws a `CLI::ValidationError` for a flag that
/// would have no effect.
void settle_purpose(const CLI::App& command, Arguments& arguments);

}  // namespace sktune::cli
