#include "server/rpc/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "server/engine/engine.h"
#include "server/engine/statistics.h"
#include "server/rpc/listening.h"

namespace sktune::rpc {

struct MethodMetrics {
  prometheus::Counter& requests;
  prometheus::Histogram& seconds;
  prometheus::Counter& queue_seconds;
  prometheus::Counter& transfer_seconds;
  prometheus::Counter& compute_seconds;
};

namespace {

using prometheus::Labels;
using prometheus::Registry;

prometheus::Counter& counter(Registry& registry, const std::string& name, const char* help,
                             const Labels& labels = {}) {
  return prometheus::BuildCounter()
      .Name("sktune_" + name)
      .Help(help)
      .Register(registry)
      .Add(labels);
}

void set_gauge(Registry& registry, const std::string& name, const char* help, double value,
               const Labels& labels = {}) {
  prometheus::BuildGauge()
      .Name("sktune_" + name)
      .Help(help)
      .Register(registry)
      .Add(labels)
      .Set(value);
}

void add_counts(Registry& registry, const Counts& counts) {
  const auto add = [&](const char* name, const char* help, double value,
                       const Labels& labels = {}) {
    counter(registry, name, help, labels).Increment(value);
  };
  const char* lookups = "First uses of a plan, by whether one was stored";
  add("plan_lookups_total", lookups, counts.plan_hits, {{"result", "hit"}});
  add("plan_lookups_total", lookups, counts.plan_misses, {{"result", "miss"}});
  add("plans_of_other_hardware_total", "Misses where a plan is stored for other hardware",
      counts.plans_of_other_hardware);
  add("slow_plans_total", "Plans that kept running much slower than recorded", counts.slow_plans);
  const char* tunings = "Tuning runs";
  add("tunings_total", tunings, counts.tunings, {{"result", "finished"}});
  add("tunings_total", tunings, counts.unfinished_tunings, {{"result", "unfinished"}});
  add("tuning_seconds_total", "Work of finished tuning runs", counts.tuning_seconds);
  const char* reclaimed = "Handles that the server released";
  add("reclaimed_handles_total", reclaimed, counts.evictions, {{"cause", "memory"}});
  add("reclaimed_handles_total", reclaimed, counts.expiries, {{"cause", "idle"}});
}

void add_memory(Registry& registry, const MemoryStatistics& memory) {
  const std::string device = memory.memory == host_memory ? "host" : std::to_string(memory.memory);
  const auto set = [&](const char* name, const char* help, double value) {
    set_gauge(registry, name, help, value, {{"device", device}});
  };
  set("memory_bytes", "Memory that counts against the budget", memory.used_bytes);
  set("memory_budget_bytes", "The budget", memory.budget_bytes);
  set("handles", "Handles on a device; the host has them all", memory.handles);
  if (memory.memory == host_memory) return;
  const auto& [build, allocation, timeout, other] = memory.faults;
  for (const auto& [kind, count] : std::map<std::string, std::int64_t>{
           {"build", build}, {"memory", allocation}, {"timeout", timeout}, {"other", other}}) {
    counter(registry, "device_faults_total", "Failures that the CPU made up for",
            {{"device", device}, {"kind", kind}})
        .Increment(count);
  }
}

/// Reads the engine's own counts at each scrape, so that the engine knows nothing of Prometheus.
class EngineMetrics final : public prometheus::Collectable {
 public:
  explicit EngineMetrics(const Engine& engine) : engine_(engine) {}

  [[nodiscard]] std::vector<prometheus::MetricFamily> Collect() const override {
    const EngineStatistics statistics = engine_.statistics();
    Registry registry;
    add_counts(registry, statistics.counts);
    for (const MemoryStatistics& memory : statistics.memories) add_memory(registry, memory);
    counter(registry, "database_errors_total", "Reads and writes of plans that failed")
        .Increment(statistics.database_errors);
    set_gauge(registry, "tuning_longest_measurement_seconds", "The longest timing of one candidate",
              statistics.longest_measurement_seconds);
    set_gauge(registry, "tuning_longest_wait_seconds", "The longest that tuning held a solve back",
              statistics.longest_wait_seconds);
    return registry.Collect();
  }

 private:
  const Engine& engine_;
};

prometheus::Exposer expose(const std::string& address) try {
  check_host_and_port(address);
  return prometheus::Exposer(address, 1);
} catch (const Error&) {
  throw;
} catch (const std::runtime_error&) {
  refuse_taken(address);
}

}  // namespace

void count_request(MethodMetrics& metrics, const RequestTimes& times) {
  metrics.requests.Increment();
  metrics.seconds.Observe(times.seconds);
  metrics.queue_seconds.Increment(times.queue_seconds);
  metrics.transfer_seconds.Increment(times.transfer_seconds);
  metrics.compute_seconds.Increment(times.seconds - times.queue_seconds - times.transfer_seconds);
}

struct Metrics::State {
  State(const std::string& address, const Engine& engine)
      : engine_metrics(std::make_shared<EngineMetrics>(engine)), exposer(expose(address)) {}

  std::shared_ptr<Registry> registry = std::make_shared<Registry>();
  std::shared_ptr<EngineMetrics> engine_metrics;
  std::mutex mutex;
  std::map<std::string, MethodMetrics, std::less<>> methods;
  prometheus::Exposer exposer;
};

Metrics::Metrics(const std::string& address, const Engine& engine)
    : state_(std::make_unique<State>(address, engine)) {
  state_->exposer.RegisterCollectable(state_->registry);
  state_->exposer.RegisterCollectable(state_->engine_metrics);
  spdlog::info("metrics are at http://{}/metrics",
               with_port(address, state_->exposer.GetListeningPorts().at(0)));
}

Metrics::~Metrics() = default;

MethodMetrics& Metrics::of(std::string_view method) {
  const std::scoped_lock lock(state_->mutex);
  if (const auto known = state_->methods.find(method); known != state_->methods.end()) {
    return known->second;
  }
  Registry& registry = *state_->registry;
  const std::string name(method);
  const auto phase = [&](const char* own) -> prometheus::Counter& {
    return counter(registry, "request_phase_seconds_total", "Where requests spent their time",
                   {{"method", name}, {"phase", own}});
  };
  auto& durations = prometheus::BuildHistogram()
                        .Name("sktune_request_seconds")
                        .Help("From a request's first message to its last reply")
                        .Register(registry);
  const std::vector<double> bounds{1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 1, 10, 100};
  const MethodMetrics metrics{
      counter(registry, "requests_total", "Requests that were admitted", {{"method", name}}),
      durations.Add({{"method", name}}, bounds), phase("queue"), phase("transfer"),
      phase("compute")};
  return state_->methods.emplace(name, metrics).first->second;
}

void Metrics::count_error(std::string_view method, const std::string& reason) {
  counter(*state_->registry, "errors_total", "Requests that were refused or failed",
          {{"method", std::string(method)}, {"reason", reason}})
      .Increment();
}

}  // namespace sktune::rpc
