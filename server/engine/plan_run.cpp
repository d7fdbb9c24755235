#include "server/engine/plan_run.h"

#include <algorithm>

namespace sktune {
namespace {

/// The reference gives other bits, so it doesn't stand in for the sake of a short wait.
constexpr double least_patience_seconds = 2e-3;
constexpr double reference_entry_seconds = 2e-9;

}  // namespace

PlanRun::PlanRun(Binding binding, std::int64_t rhs_count, IfBusy if_busy)
    : binding_(std::move(binding)), rhs_count_(rhs_count), followed_(!binding_.is_reference_) {
  if (if_busy == IfBusy::wait || binding_.is_kept_) return;
  const double reference_seconds =
      reference_entry_seconds * binding_.slot_->entries() * static_cast<double>(rhs_count);
  patience_ = Turns::Seconds(std::max(least_patience_seconds, reference_seconds));
}

bool PlanRun::note(bool followed) const {
  followed_ &= followed;
  if (followed_) patience_.reset();  // Its later runs should give the same plan's bits.
  return followed;
}

bool PlanRun::note(bool followed, double seconds) const {
  if (runs_ == 1) first_run_seconds_ = seconds;
  if (followed && followed_) binding_.slot_->note_run(plan(), seconds, rhs_count_);
  return note(followed);
}

PlanStatus PlanRun::conclude() const {
  const ActivePlan& own = plan();
  if (own.status.source == PlanSource::estimated && !own.text.empty()) {
    binding_.slot_->want_tuning();
  }
  return followed_ ? own.status : binding_.slot_->stand_in_for(own);
}

PlanStatus PlanRun::conclude_by_reference() const {
  followed_ = false;
  return conclude();
}

}  // namespace sktune
