#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <latch>

#include "bench/service/grid.h"
#include "bench/service/modes.h"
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

/// Returns the solves in a second.
double report(const char* load, const std::vector<double>& times, double seconds) {
  const double rate = static_cast<double>(times.size()) / seconds;
  fmt::print("{:<28}{:>10.0f}{:>12.1f}{:>12.1f}{:>12.1f}\n", load, rate,
             1e6 * times[times.size() / 2], 1e6 * times[times.size() * 999 / 1000],
             1e6 * times.back());
  return rate;
}

}  // namespace

void measure_load(const std::vector<std::string>& flags) {
  const testing::Daemon daemon(flags);
  const std::string address = daemon.unix_address();
  const client::Client client({.address = address});
  const Grid small(32, 32, true);
  auto tuned = client.triangular(small.view());
  fmt::print("1,024 rows by {}\n", tuned.tune({.effort = client::Effort::quick}).plan);
  fmt::print("{:<28}{:>10}{:>12}{:>12}{:>12}\n", "", "solves/s", "median us", "99.9% us",
             "most us");
  const double one = report("1 client", solve_times(address, small, 1, 1), 1);
  const double many = report("16 clients", solve_times(address, small, 16, 1), 1);

  const Grid large(500, 500, true);
  const auto untuned = client.triangular(large.view());
  std::vector<double> x(large.x.size());
  untuned.solve(large.b, x);
  report("1 client, beside tuning", solve_times(address, small, 1, 3), 3);
  const bool is_tuning = untuned.plan_source() == client::PlanSource::estimated;
  fmt::print("16 clients get {:.1f}x the throughput of one. Tuning 250,000 rows {}.\n", many / one,
             is_tuning ? "went on throughout" : "ended early");
}

}  // namespace sktune::bench
