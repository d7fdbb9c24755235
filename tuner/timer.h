// Prepares, verifies and times plans, and keeps account of the time that this takes.
#pragma once

#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "kernels/operation.h"
#include "tuner/effort.h"

namespace sktune {

/// The time of a plan that declined or was wrong.
inline constexpr double never = std::numeric_limits<double>::infinity();

class Timer {
 public:
  /// Makes the operation's test problem for `columns` right-hand sides.
  Timer(const Operation& operation, Index columns, Effort effort, Pace& pace,
        ProgressCallback progress);

  [[nodiscard]] const Problem& problem() const { return *problem_; }
  [[nodiscard]] Effort effort() const { return effort_; }
  /// Time spent working, without the rests that the pace imposed.
  [[nodiscard]] double spent_seconds() const { return spent_seconds_; }
  [[nodiscard]] double budget_seconds() const { return budget_seconds_; }
  void begin_phase(std::string phase);

  /// Null unless the plan runs and matches the reference, with vectors at `location`.
  [[nodiscard]] std::unique_ptr<Trial> prepare(const Plan& plan, Location location);
  /// Likewise, for `Trial::trace`.
  [[nodiscard]] std::unique_ptr<Trial> prepare_trace(const Choice& choice, Index group_size);
  [[nodiscard]] bool matches(Trial& trial, Location location);

  /// The median time of a warm run. A trial that is clearly slower than `rival_seconds` gets no
  /// more than a glance.
  [[nodiscard]] double seconds(Trial& trial, Location location, double rival_seconds = never);
  /// Several warm traces, or none if the trial has no clock.
  [[nodiscard]] std::vector<std::vector<double>> traces(Trial& trial);
  [[nodiscard]] Crossing crossing();

 private:
  enum class Kind : std::uint8_t { preparation, measurement };

  /// Returns false if a variant declined or its device failed.
  bool attempt(Kind kind, const std::function<void()>& work);

  Pace* pace_;
  Effort effort_;
  ProgressCallback progress_;
  std::string phase_ = "search";
  double budget_seconds_;
  double sampling_seconds_;
  double spent_seconds_ = 0;
  std::unique_ptr<Problem> problem_;
};

}  // namespace sktune
