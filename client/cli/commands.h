// The subcommands. Each reports a failed matrix and goes on to the next, and throws the rest.
#pragma once

#include "client/cli/arguments.h"

namespace sktune::cli {

ExitStatus tune(const Arguments& arguments, client::Client& client);
ExitStatus solve(const Arguments& arguments, client::Client& client);
ExitStatus iterate(const Arguments& arguments, client::Client& client);
ExitStatus multiply(const Arguments& arguments, client::Client& client);
ExitStatus search(const Arguments& arguments, client::Client& client);
ExitStatus show(const Arguments& arguments, client::Client& client);
ExitStatus list_plans(const Arguments& arguments, client::Client& client);
ExitStatus forget_plans(const Arguments& arguments, client::Client& client);
ExitStatus export_plans(const Arguments& arguments, client::Client& client);
ExitStatus import_plans(const Arguments& arguments, client::Client& client);
ExitStatus list_devices(const Arguments& arguments, client::Client& client);

}  // namespace sktune::cli
