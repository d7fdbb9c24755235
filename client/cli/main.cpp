// sktune: a client of sktuned or, without --server, of the same service run in this process.
#include <spdlog/spdlog.h>

#include <cstdio>
#include <exception>
#include <new>
#include <optional>

#include "client/cli/arguments.h"
#include "client/cli/text.h"
#include "server/rpc/log.h"

namespace sktune::cli {
namespace {

ExitStatus run(const Arguments& arguments) {
  std::optional<Server> embedded;
  client::ClientOptions options{.address = arguments.server, .credentials = arguments.credentials};
  if (arguments.server.empty()) {
    start_log("sktune", LogFormat::brief);
    spdlog::set_level(spdlog::level::warn);
    ServerOptions settings{.listen = {}, .engine = arguments.embedded.engine};
    settings.engine.background_tuning = false;  // This process would end before it did.
    // Nobody else is waiting for memory, and reading the next file may take long.
    settings.engine.idle_seconds = 1e9;
    options.channel = embedded.emplace(settings).channel();
  }
  client::Client client(options);
  return arguments.command(arguments, client);
}

}  // namespace
}  // namespace sktune::cli

int main(int count, char** words) {
  using namespace sktune::cli;
  try {
    const auto parsed = parse_arguments(count, words);
    if (const auto* status = std::get_if<ExitStatus>(&parsed)) return *status;
    const ExitStatus status = run(std::get<Arguments>(parsed));
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    complain("cannot write to standard output");
  } catch (const std::bad_alloc&) {
    complain("out of memory");
  } catch (const std::exception& error) {
    complain(error.what());
  }
  return failed;
}
