// The settings that sktuned and the CLI share, so that one config file serves both.
#pragma once

#include <unistd.h>

#include <CLI/CLI.hpp>

#include "server/rpc/server.h"

namespace sktune {

/// SKTUNE_GPU_MEMORY for gpu-memory.
inline std::string variable_of(const std::string& setting) {
  std::string name = "SKTUNE_";
  for (const unsigned char letter : setting) name += letter == '-' ? '_' : std::toupper(letter);
  return name;
}

inline std::string value_of(const std::string& variable) {
  const char* value = std::getenv(variable.c_str());
  return value == nullptr ? "" : value;
}

/// CLI11 would let the file override the environment.
class OverridableConfig : public CLI::ConfigTOML {
 public:
  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override {
    std::vector<CLI::ConfigItem> items = CLI::ConfigTOML::from_config(input);
    std::erase_if(items,
                  [](const auto& item) { return !value_of(variable_of(item.name)).empty(); });
    return items;
  }
};

inline void add_config_flag(CLI::App& app) {
  // Root tunes for the packaged daemon. Other users could not write its database.
  const std::string packaged = geteuid() == 0 ? "/etc/sktune/sktune.toml" : "";
  const std::string named = value_of("SKTUNE_CONFIG");
  app.set_config("--config", named.empty() ? packaged : named, "A TOML file of these settings")
      ->type_name("FILE");
  app.config_formatter(std::make_shared<OverridableConfig>());
  app.allow_config_extras(CLI::config_extras_mode::error);
  // CLI11 passes over a default file that is missing.
  app.parse_complete_callback([&app, named] {
    if (!named.empty() && app.count("--config") == 0) throw CLI::FileError::Missing(named);
  });
}

inline void add_engine_flags(CLI::App& app, EngineOptions& options) {
  app.add_option_function<std::string>(
         "--db", [&options](const std::string& file) { options.database = file; },
         "Where plans are stored")
      ->type_name("FILE")
      ->default_str(options.database.string());
  app.add_option("--device", options.device, "The OpenCL devices: see `sktune devices`")
      ->type_name("auto|cpu|N[,N]...")
      ->capture_default_str()
      ->check([](const std::string& device) -> std::string {
        const bool is_indices =
            !device.empty() && device.find_first_not_of("0123456789,") == std::string::npos;
        return is_indices || device == "auto" || device == "cpu"
                   ? ""
                   : device + " is not auto, cpu or a device's index";
      });
  app.add_flag("--require-gpu", options.requires_gpu, "Fail to start without a device");
  app.add_option("--threads", options.threads, "CPU threads (default: all that are usable)")
      ->type_name("N")
      ->check(CLI::Range(1, 4096).description(""));
  const auto add_size = [&](const char* name, std::int64_t& bytes, const char* help) {
    app.add_option(name, bytes, help)
        ->type_name("SIZE")
        ->transform(CLI::AsSizeValue(false).description(""));
  };
  add_size("--host-memory", options.host_memory_bytes,
           "For matrices and vectors (default: half of what the cgroup allows)");
  add_size("--gpu-memory", options.gpu_memory_bytes, "Of each device (default: three quarters)");
}

inline void add_daemon_flags(CLI::App& app, ServerOptions& options) {
  const auto add = [&](const char* name, auto& value, const char* type, const char* help) {
    return app.add_option(name, value, help)->type_name(type)->capture_default_str();
  };
  const auto within = [](double least, double most) {
    return CLI::Range(least, most).description("");
  };
  add("--listen", options.listen, "ADDRESS", "unix:PATH or HOST:PORT; repeatable")->delimiter(',');
  SecurityOptions& security = options.security;
  add("--tls-cert", security.certificate_file, "FILE", "The server's certificate chain");
  add("--tls-key", security.key_file, "FILE", "Its private key");
  add("--client-ca", security.client_ca_file, "FILE", "Admit clients with this CA's certificates");
  add("--tokens", security.tokens_file, "FILE", "Admit clients by these lines of NAME TOKEN");
  add("--admin", security.administrators, "NAME", "May forget and import plans; repeatable")
      ->delimiter(',');
  app.add_flag("--insecure-anyone-can-connect-and-eavesdrop", security.is_open_to_anyone,
               "Listen beyond loopback without TLS or without authentication");
  app.add_flag_function(
      "--no-background-tuning",
      [&options](std::int64_t count) { options.engine.background_tuning = count <= 0; },
      "Tune only when a client asks");
  TrafficOptions& traffic = options.traffic;
  add("--max-requests", traffic.max_requests, "N", "That may be running or waiting")
      ->check(within(1, 4000));
  add("--client-share", traffic.client_share, "FRACTION", "Of those and of memory, for one client")
      ->check(within(1e-3, 1));
  add("--idle-seconds", options.engine.idle_seconds, "S", "Reclaim what is unused for so long")
      ->check(within(0.1, 1e9));
  add("--drain-seconds", traffic.drain_seconds, "S", "For requests to finish after SIGTERM")
      ->check(within(0, 1e6));
  add("--metrics", options.metrics_address, "HOST:PORT", "Serve Prometheus metrics");
  add("--probes", options.probe_address, "HOST:PORT", "Serve health checks alone, without TLS");
  add("--log-format", options.log_format, "text|json", "Of standard error")
      ->check(CLI::IsMember({"text", "json"}).description(""));
}

enum class Program : std::uint8_t { daemon, cli };

/// A flag overrides its variable, which overrides the file, where an unknown key is an error. The
/// CLI hides and ignores the daemon's own. CLI11 reads a file only for the top-level `app`, so let
/// subcommands fall through.
inline void add_server_flags(CLI::App& app, ServerOptions& options, Program program) {
  const std::size_t first = app.get_options().size();
  add_engine_flags(app, options.engine);
  const std::size_t first_hidden = app.get_options().size();
  add_daemon_flags(app, options);
  const std::vector<CLI::Option*> flags = app.get_options();
  for (std::size_t index = first; index < flags.size(); ++index) {
    flags[index]->envname(variable_of(flags[index]->get_lnames().front()));
    if (program == Program::cli && index >= first_hidden) flags[index]->group("");
  }
  add_config_flag(app);
}

}  // namespace sktune
