// The daemon: serves until SIGTERM or SIGINT.
#include <spdlog/cfg/env.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "proto/address.h"
#include "server/rpc/flags.h"
#include "server/rpc/server.h"

namespace {

/// Threads inherit the mask, so this must come before the first of them.
sigset_t block_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

/// gRPC's shutdown waits without limit on a client that has stopped reading in mid-reply. Leaving
/// abruptly loses nothing, since every plan is committed as it is made.
void bound_the_stop() {
  std::thread([] {
    std::this_thread::sleep_for(std::chrono::seconds(3));
    spdlog::warn("a call has not ended; exiting without it");
    std::_Exit(0);
  }).detach();
}

}  // namespace

int main(int argc, char** argv) try {
  const sigset_t stop_signals = block_stop_signals();
  std::signal(SIGPIPE, SIG_IGN);  // A closed log pipe is no reason to stop serving.
  spdlog::set_default_logger(spdlog::stderr_color_mt("sktuned"));
  spdlog::cfg::load_env_levels();

  sktune::ServerOptions options{.listen = {sktune::wire::default_address()}, .engine = {}};
  CLI::App app("Serves tuned sparse solves over gRPC.", "sktuned");
  sktune::add_server_flags(app, options)->default_str(options.listen.front());
  app.set_version_flag("--version", "sktuned " SKTUNE_VERSION);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  const sktune::Server server(options);
  int received = 0;
  sigwait(&stop_signals, &received);
  spdlog::info("stopping on {}", received == SIGTERM ? "SIGTERM" : "SIGINT");
  bound_the_stop();
  return 0;
} catch (const std::exception& error) {
  spdlog::critical("{}", error.what());
  return 1;
}
