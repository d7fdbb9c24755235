// What an operation shows to the tuner and to the engine, which know no algorithm.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/plan.h"
#include "matrix/input.h"

namespace sktune {

/// One axis of a variant's search space, in an order where neighbours behave alike.
struct Parameter {
  std::string name;
  std::vector<int> values;
  bool is_searched = true;
  /// It matters only when vectors are copied, so the race tries its values and the search doesn't.
  bool is_raced = false;
};

struct SearchSpace {
  std::string variant;
  std::vector<Parameter> parameters;
  /// Where the search begins, likeliest first; one for each basin that is worth a look.
  std::vector<Settings> starts;
};

struct LevelSize {
  Index rows = 0;
  Index entries = 0;
};

/// A plan made ready on the tuner's own values and vectors.
class Trial {
 public:
  virtual ~Trial() = default;

  /// Runs once into a poisoned result, and says whether that equals the serial reference's.
  virtual bool matches(Location location) = 0;
  virtual void run(Location location) = 0;

  /// For a trial from `prepare_trace`: runs once and returns when each group of levels ended, from
  /// the start and in any unit. Empty if the variant or the device has no clock.
  virtual std::vector<double> trace() = 0;
};

/// What it costs to move between the devices.
struct Crossing {
  double launch_seconds = 0;    ///< An empty launch and the wait for it.
  double handover_seconds = 0;  ///< The least that a change of device costs.
  double row_seconds = 0;       ///< Copying one row of the vectors, one way.
};

/// An operation with test data, for as long as it is being tuned.
class Problem {
 public:
  virtual ~Problem() = default;

  /// The variants that this hardware can run.
  [[nodiscard]] virtual std::vector<SearchSpace> spaces() const = 0;
  /// The choice nearest to `choice` that finishes levels in order, so that it can be traced.
  [[nodiscard]] virtual Choice in_level_order(Choice choice) const = 0;
  /// Throws an `Error` if a variant declines.
  virtual std::unique_ptr<Trial> prepare(const Plan& plan) = 0;
  /// All levels by one choice, with a look at the clock after every `group_size` of them.
  virtual std::unique_ptr<Trial> prepare_trace(const Choice& choice, Index group_size) = 0;
  virtual Crossing measure_crossing() = 0;
};

/// A plan with one matrix's values. Immutable, and safe to run from several threads.
class Runner {
 public:
  virtual ~Runner() = default;

  /// The vectors hold whole columns, one after another. Returns false if the answer came from
  /// the serial reference because the plan could not be trusted with these values or this input.
  virtual bool run(std::span<const std::byte> input, std::span<std::byte> output) const = 0;
};

/// A plan laid out for a pattern, shared by all values on it.
class Schedule {
 public:
  virtual ~Schedule() = default;

  /// `values` are in the pattern's order and the operation's precision.
  [[nodiscard]] virtual std::unique_ptr<Runner> bind(
      std::shared_ptr<const ValueArray> values) const = 0;
};

/// One way to apply one pattern, in one precision, on this hardware.
class Operation {
 public:
  virtual ~Operation() = default;

  [[nodiscard]] virtual std::span<const LevelSize> levels() const = 0;
  /// What a record gives as the pattern's size.
  [[nodiscard]] virtual LevelSize size() const {
    LevelSize total;
    for (const LevelSize& level : levels()) {
      total.rows += level.rows;
      total.entries += level.entries;
    }
    return total;
  }
  /// A good plan without any measuring.
  [[nodiscard]] virtual Plan estimate(Index columns) const = 0;
  /// The plan that always works.
  [[nodiscard]] virtual Plan reference() const = 0;
  /// Checks the plan, wherever it came from. Throws an `Error` if it can't run here.
  [[nodiscard]] virtual std::shared_ptr<const Schedule> schedule(const Plan& plan) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Problem> problem(Index columns) const = 0;
};

}  // namespace sktune
