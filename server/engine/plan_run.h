// One request's runs of one plan. Every operation goes through it, so that none can forget to have
// a plan tuned, to watch its speed, or to say that the reference stood in.
#pragma once

#include <concepts>
#include <utility>

#include "kernels/opencl/patience.h"
#include "kernels/stopwatch.h"
#include "server/engine/binding.h"

namespace sktune {

/// What a run does when a long one has its GPU. A plan that is kept always waits.
enum class IfBusy : std::uint8_t { use_reference, wait };

/// It is run by one thread, which the pacer has admitted.
class PlanRun : public Runner {
 public:
  PlanRun(Binding binding, std::int64_t rhs_count, IfBusy if_busy = IfBusy::use_reference);

  /// Calls `body` with the operation's own `Kind` of runner, or of schedule. Like `Runner::run`,
  /// it returns false if the answer is not the plan's.
  template <class Kind, class Body>
  bool follow(const Body& body) const {
    const QueuePatience patience(patience_);
    const auto call = [&] {
      if constexpr (std::derived_from<Kind, Schedule>) {
        return body(static_cast<const Kind&>(*binding_.plan_->schedule));
      } else {
        return body(static_cast<const Kind&>(*binding_.runner_));
      }
    };
    if (runs_++ % runs_per_timing != 0) return note(call());
    const Stopwatch stopwatch;
    const bool followed = call();
    return note(followed, stopwatch.seconds());
  }

  bool run(std::span<const std::byte> input, std::span<std::byte> output) const override {
    return follow<Runner>([&](const Runner& runner) { return runner.run(input, output); });
  }

  [[nodiscard]] const ActivePlan& plan() const { return *binding_.plan_; }
  [[nodiscard]] double first_run_seconds() const { return first_run_seconds_; }
  /// What the reply names, after the runs. Has an estimated plan tuned.
  [[nodiscard]] PlanStatus conclude() const;
  /// Likewise, if the caller has run the reference itself.
  [[nodiscard]] PlanStatus conclude_by_reference() const;

 private:
  /// An iteration's runs can be so short that the clock would show in them.
  static constexpr int runs_per_timing = 16;

  bool note(bool followed) const;
  bool note(bool followed, double seconds) const;

  Binding binding_;
  std::int64_t rhs_count_;
  mutable QueuePatience::Limit patience_;
  mutable std::int64_t runs_ = 0;
  mutable bool followed_;
  mutable double first_run_seconds_ = 0;
};

}  // namespace sktune
