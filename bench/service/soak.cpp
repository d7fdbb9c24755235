#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <random>

#include "bench/service/grid.h"
#include "bench/service/modes.h"
#include "sktune/client.h"
#include "tests/service/daemon.h"

namespace sktune::bench {
namespace {

constexpr int clients = 32;
constexpr int samples = 20;
/// Of the resident memory, from the run's second quarter to its last.
constexpr double greatest_growth = 1.15;

using Random = std::mt19937;
/// Gives a matrix in the server this diagonal, runs it once and checks the answer.
using Exercise = std::function<void(double diagonal)>;

int between(Random& random, int least, int greatest) {
  return std::uniform_int_distribution(least, greatest)(random);
}

template <class Handle, class Run>
Exercise exercise(Random& random, Grid grid, Handle handle, const Run& run) {
  if (between(random, 0, 1999) == 0) handle.tune({.effort = client::Effort::quick});
  return [grid, own = std::make_shared<Handle>(std::move(handle)), run](double diagonal) mutable {
    grid.set_diagonal(diagonal);
    own->update_values(grid.values());
    std::vector<double> result(grid.x.size());
    const std::vector<double>& expected = run(*own, grid, std::span(result));
    check(result, expected);
  };
}

Exercise new_exercise(const client::Client& client, Random& random) {
  const int kind = between(random, 0, 3);
  // Most patterns recur, and so find stored plans. The others keep the tuner busy.
  const int width =
      between(random, 0, 9) == 0 ? between(random, 10, 100) : 12 << between(random, 0, 3);
  const Grid grid(width, kind == 1 ? 24 : 120, kind == 0);
  const auto solve = [](auto& handle, const Grid& own, std::span<double> x) -> auto& {
    handle.solve(own.b, x);
    return own.x;
  };
  if (kind == 0) return exercise(random, grid, client.triangular(grid.view()), solve);
  if (kind == 1) return exercise(random, grid, client.lu(grid.view()), solve);
  if (kind == 2) {
    return exercise(random, grid, client.matrix(grid.view()),
                    [](auto& handle, const Grid& own, std::span<double> y) -> auto& {
                      handle.multiply(own.x, y);
                      return own.b;
                    });
  }
  const auto preconditioner = std::make_shared<client::Preconditioner>(
      client.preconditioner(grid.view(), client::PreconditionerKind::ic0));
  return exercise(random, grid, client.matrix(grid.view()),
                  [preconditioner](auto& handle, const Grid& own, std::span<double> x) -> auto& {
                    std::ignore = handle.solve(own.b, x,
                                               {.settings = {.relative_tolerance = 1e-13},
                                                .preconditioner = preconditioner.get()});
                    return own.x;
                  });
}

struct Tally {
  std::atomic<std::int64_t> answers = 0;
  std::atomic<std::int64_t> failures = 0;
};

void keep_solving(const std::stop_token& stop, const testing::Daemon& daemon, int number,
                  Tally& tally) {
  Random random(number);
  const client::Client client(
      {.address = number % 2 == 0 ? daemon.unix_address() : daemon.tcp_address(),
       .shared_memory = number % 4 != 3});
  std::array<Exercise, 8> exercises;
  while (!stop.stop_requested()) {
    try {
      Exercise& chosen = exercises.at(between(random, 0, exercises.size() - 1));
      if (!chosen || between(random, 0, 9) == 0) chosen = new_exercise(client, random);
      for (int run = 0; run < 4; ++run, ++tally.answers) chosen(between(random, 5, 9));
    } catch (const Error& error) {
      if (++tally.failures <= 20) fmt::print("{}: {}\n", error.reason(), error.what());
    }
  }
}

/// A matrix that is never used, and that the client can't send again, shows an eviction.
class Canary {
 public:
  explicit Canary(const client::Client& client)
      : handle_(client.triangular(Grid(2, 2, true).view(), {.keep_copy = false})) {}

  [[nodiscard]] bool is_evicted() const try {
    std::ignore = handle_.plan_source();
    return false;
  } catch (const Error& error) {
    return error.reason() == "UNKNOWN_HANDLE";
  }

 private:
  client::Triangular handle_;
};

bool withstands(testing::Daemon& daemon, double seconds) {
  const client::Client observer({.address = daemon.unix_address()});
  Tally tally;
  std::vector<std::jthread> threads;
  for (int number = 0; number < clients; ++number) {
    threads.emplace_back(keep_solving, std::cref(daemon), number, std::ref(tally));
  }
  std::vector<double> resident;
  bool has_evicted = false;
  fmt::print("seconds     answers  failures  stored plans  evicting  resident MiB\n");
  for (int sample = 1; sample <= samples; ++sample) {
    const Canary canary(observer);
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds / samples));
    const bool is_evicting = canary.is_evicted();
    has_evicted |= is_evicting;
    resident.push_back(static_cast<double>(daemon.resident_bytes()) / (1 << 20));
    fmt::print("{:7.0f}{:12}{:10}{:14}{:>10}{:14.0f}\n", seconds * sample / samples,
               tally.answers.load(), tally.failures.load(), observer.list_plans().size(),
               is_evicting ? "yes" : "no", resident.back());
    std::fflush(stdout);
  }
  for (std::jthread& thread : threads) thread.request_stop();
  threads.clear();

  const auto peak = [&](int quarter) {
    return std::ranges::max(std::span(resident).subspan(quarter * samples / 4, samples / 4));
  };
  const double growth = peak(3) / peak(1);
  const int status = daemon.stop(SIGTERM);
  fmt::print("{} answers, {} failures, memory x{:.2f} since the second quarter, exit status {}\n",
             tally.answers.load(), tally.failures.load(), growth, status);
  return tally.failures == 0 && has_evicted && growth < greatest_growth && status == 0;
}

}  // namespace

bool soak(double seconds, const std::vector<std::string>& flags) {
  setenv("SKTUNE_HOST_MEMORY", "160MiB", 0);  // Less than the clients' matrices take.
  testing::Daemon daemon(flags);
  try {
    if (withstands(daemon, seconds)) return true;
  } catch (const Error& error) {
    fmt::print("The observer got {}: {}\nThe daemon's wait status is {}\n", error.reason(),
               error.what(), daemon.stop(SIGTERM));
  }
  constexpr std::size_t tail_bytes = 4000;
  const std::string log = daemon.log();
  fmt::print("Its log ends:\n{}", log.substr(log.size() - std::min(log.size(), tail_bytes)));
  return false;
}

}  // namespace sktune::bench
