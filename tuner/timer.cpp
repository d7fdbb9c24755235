#include "tuner/timer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/stopwatch.h"
#include "sktune/error.h"

namespace sktune {
namespace {

struct Allowance {
  double budget_seconds;
  double sampling_seconds;  ///< For one measurement, unless its least runs take longer.
};
constexpr std::array<Allowance, 3> allowances{{{1, 0.001}, {6, 0.002}, {60, 0.02}}};

/// A sample is a batch of runs that outlasts the clock's own noise.
constexpr double least_sample_seconds = 5e-6;
constexpr double clearly_slower = 1.6;
constexpr std::size_t least_samples = 3;

double sample(Trial& trial, Location location, int batch) {
  const Stopwatch stopwatch;
  for (int run = 0; run < batch; ++run) trial.run(location);
  return stopwatch.seconds() / batch;
}

}  // namespace

Timer::Timer(const Operation& operation, Index columns, Effort effort, Pace& pace,
             ProgressCallback progress)
    : pace_(&pace),
      effort_(effort),
      progress_(std::move(progress)),
      budget_seconds_(allowances.at(static_cast<int>(effort)).budget_seconds),
      sampling_seconds_(allowances.at(static_cast<int>(effort)).sampling_seconds) {
  pace.prepare(
      [&] { spent_seconds_ = seconds_of([&] { problem_ = operation.problem(columns); }); });
}

void Timer::begin_phase(std::string phase) {
  phase_ = std::move(phase);
  if (progress_) progress_({phase_, std::min(spent_seconds_ / budget_seconds_, 0.99)});
}

bool Timer::attempt(Kind kind, const std::function<void()>& work) {
  begin_phase(phase_);
  bool succeeded = true;
  const auto timed = [&] {
    const Stopwatch stopwatch;
    try {
      work();
    } catch (const Error&) {
      succeeded = false;
    }
    spent_seconds_ += stopwatch.seconds();
  };
  if (kind == Kind::preparation) {
    pace_->prepare(timed);
  } else {
    pace_->measure(timed);
  }
  return succeeded;
}

std::unique_ptr<Trial> Timer::prepare(const Plan& plan, Location location) {
  std::unique_ptr<Trial> trial;
  attempt(Kind::preparation, [&] { trial = problem_->prepare(plan); });
  return trial && matches(*trial, location) ? std::move(trial) : nullptr;
}

std::unique_ptr<Trial> Timer::prepare_trace(const Choice& choice, Index group_size) {
  std::unique_ptr<Trial> trial;
  attempt(Kind::preparation, [&] { trial = problem_->prepare_trace(choice, group_size); });
  return trial;
}

bool Timer::matches(Trial& trial, Location location) {
  bool matched = false;
  attempt(Kind::preparation, [&] { matched = trial.matches(location); });
  return matched;
}

double Timer::seconds(Trial& trial, Location location, double rival_seconds) {
  double result = never;
  attempt(Kind::measurement, [&] {
    // The first run wakes threads and fills caches. One that is this slow can't blame those.
    const double cold = sample(trial, location, 1);
    if (cold > sampling_seconds_ && cold > 2 * clearly_slower * rival_seconds) {
      result = cold;
      return;
    }
    const double warm = sample(trial, location, 1);
    const int batch = static_cast<int>(std::clamp(least_sample_seconds / warm, 1.0, 100.0));
    std::vector<double> samples{warm};
    const Stopwatch stopwatch;
    while (stopwatch.seconds() < sampling_seconds_ / 4 ||
           (std::ranges::min(samples) < clearly_slower * rival_seconds &&
            (samples.size() < least_samples || stopwatch.seconds() < sampling_seconds_))) {
      samples.push_back(sample(trial, location, batch));
    }
    result = median(std::move(samples));
  });
  return result;
}

std::vector<std::vector<double>> Timer::traces(Trial& trial) {
  std::vector<std::vector<double>> traces;
  attempt(Kind::measurement, [&] {
    if (trial.trace().empty()) return;
    const Stopwatch stopwatch;
    while (traces.size() < least_samples ||
           (traces.size() < 15 && stopwatch.seconds() < sampling_seconds_)) {
      traces.push_back(trial.trace());
    }
  });
  return traces;
}

Crossing Timer::crossing() {
  Crossing crossing;
  attempt(Kind::measurement, [&] { crossing = problem_->measure_crossing(); });
  return crossing;
}

}  // namespace sktune
