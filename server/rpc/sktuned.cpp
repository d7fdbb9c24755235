// The daemon: serves until SIGTERM or SIGINT.
#include <spdlog/cfg/env.h>
#include <spdlog/spdlog.h>
#include <systemd/sd-daemon.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "proto/address.h"
#include "server/rpc/flags.h"
#include "server/rpc/log.h"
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
void bound_the_stop(double drain_seconds) {
  std::thread([drain_seconds] {
    std::this_thread::sleep_for(std::chrono::duration<double>(drain_seconds + 3));
    spdlog::warn("a call has not ended; exiting without it");
    std::_Exit(0);
  }).detach();
}

}  // namespace

int main(int argc, char** argv) try {
  const sigset_t stop_signals = block_stop_signals();
  std::signal(SIGPIPE, SIG_IGN);  // A closed log pipe is no reason to stop serving.
  std::signal(SIGXFSZ, SIG_IGN);  // Nor is a database that may not grow.

  sktune::ServerOptions options{.listen = {sktune::wire::default_address()}, .engine = {}};
  CLI::App app("Serves tuned sparse solves over gRPC.", "sktuned");
  sktune::add_server_flags(app, options, sktune::Program::daemon);
  app.set_version_flag("--version", "sktuned " SKTUNE_VERSION);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  using enum sktune::LogFormat;
  sktune::start_log("sktuned", options.log_format == "json" ? json : text);
  spdlog::cfg::load_env_levels();

  const sktune::Server server(options);
  sd_notify(0, "READY=1");
  int received = 0;
  sigwait(&stop_signals, &received);
  spdlog::info("stopping on {}", received == SIGTERM ? "SIGTERM" : "SIGINT");
  sd_notify(0, "STOPPING=1");
  bound_the_stop(options.traffic.drain_seconds);
  return 0;
} catch (const std::exception& error) {
  spdlog::critical("{}", error.what());
  return 1;
}
