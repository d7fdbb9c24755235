// The flags that sktuned and the CLI share, so that one config file serves both.
#pragma once

#include <CLI/CLI.hpp>

#include "server/rpc/server.h"

namespace sktune {

/// Adds --listen, --db, --device, --threads and --config. The file is TOML with those names as its
/// keys; the command line overrides it, and an unknown key is an error. CLI11 reads it only for
/// the top-level `app`, so let subcommands fall through.
///
/// Returns --listen, which the CLI hides (`->group("")`) and ignores.
inline CLI::Option* add_server_flags(CLI::App& app, ServerOptions& options) {
  CLI::Option* listen =
      app.add_option("--listen", options.listen, "unix:PATH or a loopback HOST:PORT; repeatable")
          ->type_name("ADDRESS");
  app.add_option_function<std::string>(
         "--db", [&options](const std::string& file) { options.engine.database = file; },
         "Where plans are stored")
      ->type_name("FILE")
      ->default_str(options.engine.database.string());
  app.add_option("--device", options.engine.device, "The OpenCL device: see `sktune devices`")
      ->type_name("auto|cpu|N")
      ->capture_default_str()
      ->check([](const std::string& device) -> std::string {
        const bool is_index =
            !device.empty() && device.find_first_not_of("0123456789") == std::string::npos;
        return is_index || device == "auto" || device == "cpu"
                   ? ""
                   : device + " is not auto, cpu or a device's index";
      });
  app.add_option("--threads", options.engine.threads, "CPU threads (default: all that are usable)")
      ->type_name("N")
      ->check(CLI::Range(1, 4096).description(""));
  app.set_config("--config", "", "A TOML file of these settings")->type_name("FILE");
  app.allow_config_extras(CLI::config_extras_mode::error);
  return listen;
}

}  // namespace sktune
