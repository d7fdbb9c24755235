#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <latch>
#include <thread>

#include "bench/service/grid.h"
#include "bench/service/modes.h"
#include "bench/service/scrape.h"
#include "kernels/stopwatch.h"
#include "sktune/client.h"
#include "tests/service/daemon.h"

namespace sktune::bench {
namespace {

/// Each solve's time, in order of size, while that many clients keep solving.
std::vector<double> solve_times(const std::string& address, const Grid& grid, int clients,
                                double seconds) {
  std::latch start(clients);
  const auto solve = [&] {
    const auto handle = client::Client({.address = address}).triangular(grid.view());
    std::vector<double> x(grid.x.size());
    handle.solve(grid.b, x);
    start.arrive_and_wait();
    std::vector<double> times;
    for (const Stopwatch all; all.seconds() < seconds;) {
      times.push_back(seconds_of([&] { handle.solve(grid.b, x); }));
    }
    check(x, grid.x);
    return times;
  };
  std::vector<std::future<std::vector<double>>> each(clients);
  for (auto& own : each) own = std::async(std::launch::async, solve);
  std::vector<double> times;
  for (auto& own : each) std::ranges::copy(own.get(), std::back_inserter(times));
  std::ranges::sort(times);
  return times;
}

/// Leaves the line open. Returns the solves in a second.
double report(const char* load, const std::vector<double>& times, double seconds) {
  const double rate = static_cast<double>(times.size()) / seconds;
  fmt::print("\n{:<28}{:>10.0f}{:>11.1f}{:>11.1f}{:>11.1f}", load, rate,
             1e6 * times[times.size() / 2], 1e6 * times[times.size() * 999 / 1000],
             1e6 * times.back());
  return rate;
}

class Load {
 public:
  explicit Load(std::vector<std::string> flags) : flags_(std::move(flags)), daemon_(flags_) {}

  void measure_small() {
    const Grid grid(32, 32, true);
    announce(grid, connect().triangular(grid.view()).tune({.effort = client::Effort::quick}).plan);
    const double one = run("1 client", grid, 1, 1);
    const double many = run("16 clients", grid, 16, 1);
    fmt::print("   {:.1f}x the throughput of one", many / one);
    beside_tuning(grid);
  }

  /// By the race's best plans for the team and for the GPU, whichever of them has won.
  void measure_middling() {
    const Grid grid(300, 300, true);
    const TuningRecord tuned = connect().triangular(grid.view()).tune().record.value();
    const auto takes_team = [](const RaceResult& own) {
      return own.devices == "cpu" && own.plan.find("cpu.team") != own.plan.npos;
    };
    const auto team = std::ranges::find_if(tuned.race, takes_team);
    if (team != tuned.race.end()) {
      measure_plan(grid, tuned, *team);
      beside_refactorizations(grid);
    }
    const auto gpu = std::ranges::find(tuned.race, "gpu", &RaceResult::devices);
    if (gpu != tuned.race.end()) {
      measure_plan(grid, tuned, *gpu);
      beside_iterations(grid);
    }
  }

 private:
  [[nodiscard]] client::Client connect() const {
    return client::Client({.address = daemon_.unix_address()});
  }

  static void announce(const Grid& grid, const std::string& plan) {
    fmt::print("\n\n{} rows by {}", grid.x.size(), plan);
  }

  double run(const char* load, const Grid& grid, int clients, double seconds) const {
    return report(load, solve_times(daemon_.unix_address(), grid, clients, seconds), seconds);
  }

  void measure_plan(const Grid& grid, TuningRecord record, const RaceResult& chosen) {
    record.payload = chosen.plan;
    record.plan_seconds = chosen.seconds;
    connect().import_plans(std::span(&record, 1));
    daemon_.restart(flags_);
    announce(grid, chosen.plan);
    run("1 client", grid, 1, 3);
    beside_tuning(grid);
  }

  /// The restarts clear the daemon's records, and end the tuning.
  void beside_tuning(const Grid& grid) {
    daemon_.restart(flags_);
    {
      const Grid large(500, 500, true);
      const auto untuned = connect().triangular(large.view());
      std::vector<double> x(large.x.size());
      untuned.solve(large.b, x);
      untuned.solve(large.b, x);
      run("beside tuning", grid, 1, 8);
      fmt::print("{:>11.1f}{:>11.1f}", 1e6 * metric(daemon_, "tuning_longest_wait_seconds"),
                 1e6 * metric(daemon_, "tuning_longest_measurement_seconds"));
      if (untuned.plan_source() != client::PlanSource::estimated) fmt::print("   It ended early");
      connect().forget_plans(untuned.summary().fingerprint);
    }
    daemon_.restart(flags_);
  }

  void beside(const char* load, const Grid& grid, const std::function<void()>& long_run) const {
    long_run();
    std::vector<double> times;
    {
      const std::jthread other([&](const std::stop_token& stop) {
        do {
          times.push_back(seconds_of(long_run));
        } while (!stop.stop_requested());
      });
      run(load, grid, 1, 3);
    }
    fmt::print("   Each took {:.0f} us", 1e6 * median(times));
  }

  void beside_refactorizations(const Grid& grid) const {
    const Grid large(500, 500, false);
    auto lu = connect().lu(large.view());
    beside("beside refactorizations", grid, [&] { lu.update_values(large.values()); });
  }

  void beside_iterations(const Grid& grid) const {
    Grid large(1500, 1500, false);
    large.set_diagonal(4.0001);
    auto matrix = connect().matrix(large.view());
    matrix.tune({.effort = client::Effort::quick});
    std::vector<double> x(large.x.size());
    client::IterationOptions options{.location = client::Location::device};
    options.settings.max_iterations = 500;
    beside("beside iterations", grid, [&] { std::ignore = matrix.solve(large.b, x, options); });
  }

  std::vector<std::string> flags_;
  testing::Daemon daemon_;
};

}  // namespace

void measure_load(std::vector<std::string> flags) {
  flags.emplace_back(metrics_flag);
  fmt::print(
      "Tuning is of 250,000 rows. `wait` is the longest that it held a solve back, and\n"
      "`timing` its longest measurement.\n\n{:<28}{:>10}{:>11}{:>11}{:>11}{:>11}{:>11}",
      "", "solves/s", "median us", "99.9% us", "most us", "wait us", "timing us");
  Load load(std::move(flags));
  load.measure_small();
  load.measure_middling();
  fmt::print("\n");
}

}  // namespace sktune::bench
