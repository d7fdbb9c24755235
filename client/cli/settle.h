// What the flags mean together, once each has been parsed.
#pragma once

#include <CLI/CLI.hpp>

#include "client/cli/arguments.h"

namespace sktune::cli {

/// Sets the purpose. Throws a `CLI::ParseError` for flags that clash or would have no effect.
void settle(const CLI::App& app, Arguments& arguments);

}  // namespace sktune::cli
