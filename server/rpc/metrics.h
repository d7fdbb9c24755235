// The server's figures, for Prometheus to scrape.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace sktune {
class Engine;
}

namespace sktune::rpc {

struct MethodMetrics;

/// The rest of a request's time is spent computing.
struct RequestTimes {
  double seconds = 0;
  double queue_seconds = 0;
  double transfer_seconds = 0;
};
void count_request(MethodMetrics& metrics, const RequestTimes& times);

/// Thread-safe. No label holds anything that a client chose.
class Metrics {
 public:
  /// Serves /metrics at HOST:PORT. Throws ADDRESS_IN_USE.
  Metrics(const std::string& address, const Engine& engine);
  ~Metrics();
  Metrics(const Metrics&) = delete;
  Metrics& operator=(const Metrics&) = delete;

  [[nodiscard]] MethodMetrics& of(std::string_view method);
  void count_error(std::string_view method, const std::string& reason);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sktune::rpc
