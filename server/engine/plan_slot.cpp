#include "server/engine/plan_slot.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "sktune/error.h"
#include "tuner/tuner.h"

namespace sktune {
namespace {

int threads_of(const Plan& plan) {
  int threads = 1;
  for (const Segment& segment : plan) {
    const auto own = segment.choice.settings.find("threads");
    if (own != segment.choice.settings.end()) threads = std::max(threads, own->second);
  }
  return threads;
}

Faults faults_of(const Hardware& hardware) {
  return hardware.gpu ? hardware.gpu->faults() : Faults();
}

}  // namespace

PlanSlot::PlanSlot(Services& services, Recipe recipe)
    : services_(&services),
      operation_(std::move(recipe.operation)),
      stored_(services, std::move(recipe.key), std::move(recipe.attachment)),
      resident_(std::move(recipe.resident)),
      pattern_size_(recipe.pattern_size),
      entries_(operation_->size().entries) {}

PlanStatus PlanSlot::stand_in_for(const ActivePlan& plan) const {
  return {stored_.id_of(to_text(operation_->reference())), plan.status.source};
}

std::shared_ptr<const ActivePlan> PlanSlot::activate(const std::string& text, PlanSource source,
                                                     double recorded_seconds) const {
  const Plan plan = parse_plan(text, std::ssize(operation_->levels()));
  return std::make_shared<ActivePlan>(ActivePlan{{stored_.id_of(text), source},
                                                 text,
                                                 operation_->schedule(plan),
                                                 recorded_seconds,
                                                 threads_of(plan)});
}

std::shared_ptr<const ActivePlan> PlanSlot::reference() const {
  return activate(to_text(operation_->reference()), PlanSource::estimated);
}

std::shared_ptr<const ActivePlan> PlanSlot::estimated() const {
  try {
    return activate(to_text(operation_->estimate(key().rhs_class)), PlanSource::estimated);
  } catch (const Error& error) {
    spdlog::warn("The serial reference stands in for the estimated plan: {}", error.what());
    return reference();
  }
}

std::shared_ptr<const ActivePlan> PlanSlot::stored(std::shared_ptr<const ActivePlan> known) const {
  try {
    const auto record = stored_.find(Detail::summary);
    if (!record) return nullptr;
    if (known && known->status.source != PlanSource::estimated && known->text == record->payload) {
      return known;
    }
    return activate(record->payload, PlanSource::cached, record->plan_seconds);
  } catch (const Error& error) {
    stored_.log_unused(error);
    return nullptr;
  }
}

void PlanSlot::look_up() {
  current_ = stored(nullptr);
  if (std::exchange(is_looked_up_, true)) return;
  Commons& commons = *services_->commons;
  ++(current_ ? commons.counts.plan_hits : commons.counts.plan_misses);
  commons.live_slots.add(weak_from_this());
}

std::shared_ptr<const ActivePlan> PlanSlot::current() {
  const std::scoped_lock lock(mutex_);
  if (!current_) look_up();
  if (!current_) current_ = estimated();
  return current_;
}

std::shared_ptr<const ActivePlan> PlanSlot::current_or_quickest() {
  {
    const std::scoped_lock lock(mutex_);
    if (!std::exchange(has_run_, true) && !current_ && key().rhs_class == 1) {
      look_up();
      if (!current_) return reference();
    }
  }
  return current();
}

std::shared_ptr<const Outlook> PlanSlot::outlook() {
  const std::scoped_lock lock(mutex_);
  if (outlook_) return outlook_;
  const bool is_own = current_ && current_->status.source == PlanSource::tuned;
  return outlook_ = std::make_shared<Outlook>(*operation_, resident_, stored_,
                                              is_own ? PlanSource::tuned : PlanSource::cached);
}

void PlanSlot::switch_to(std::shared_ptr<const ActivePlan> plan) {
  std::shared_ptr<const Outlook> outdated;
  const std::scoped_lock lock(mutex_);
  current_.swap(plan);  // The old ones are freed outside the lock.
  outlook_.swap(outdated);
}

bool PlanSlot::adopt_stored() {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const ActivePlan> known = current_;
  lock.unlock();
  const auto plan = stored(known);
  std::shared_ptr<const Outlook> outdated;
  lock.lock();
  // Meanwhile a solve may have laid out an estimate, or tuning may have found something newer.
  const bool is_replaceable = current_ == known || current_->status.source == PlanSource::estimated;
  if (plan && plan != known && is_replaceable) {
    current_ = plan;
    outlook_.swap(outdated);
  }
  return plan != nullptr;
}

void PlanSlot::want_tuning() {
  if (services_->background && !is_queued_.test_and_set()) {
    services_->background->add(shared_from_this());
  }
}

void PlanSlot::note_run(const ActivePlan& plan, double seconds, std::int64_t rhs_count) {
  if (plan.recorded_seconds == 0) return;
  const double expected =
      plan.recorded_seconds * std::max(1.0, static_cast<double>(rhs_count) / key().rhs_class);
  if (!SlowWatch::is_slow(seconds, expected)) return slow_watch_.note_usual_run();
  if (!services_->background || !services_->pacer.runs_alone()) return;
  {
    const std::scoped_lock lock(mutex_);
    if (current_.get() != &plan) return;
  }
  if (!slow_watch_.note_slow_run()) return;
  spdlog::warn("The plan of {} keeps taking {:.0f} us, not {:.0f}, and will be tuned again",
               abbreviated(key().fingerprint), 1e6 * seconds, 1e6 * expected);
  ++services_->commons->counts.slow_plans;
  is_slow_ = true;
  services_->background->add(shared_from_this());
}

void PlanSlot::tune_in_background() {
  const ChargeTo server(services_->commons->account);
  if (is_slow_.exchange(false)) {
    const auto record = stored_.find(Detail::summary);
    const bool was_patient = record && record->effort == "patient";
    return tune(was_patient ? Effort::patient : Effort::normal, true, {});
  }
  // The next solve needs this layout, and would have to make it without the team.
  if (current()->status.source == PlanSource::estimated) stored_.explain_miss();
  tune(Effort::normal, false, {});
}

void PlanSlot::tune(Effort effort, bool force, const ProgressCallback& progress) {
  // Trials take several times a matrix's memory, for seconds, and all clients share the result.
  const ChargeTo server(services_->commons->account);
  if (!force && adopt_stored()) return;
  const auto turn = services_->pacer.admit_tuning(progress);
  if (!force && adopt_stored()) return;
  try {
    search(effort, progress);
  } catch (...) {
    ++services_->commons->counts.unfinished_tunings;
    throw;
  }
}

void PlanSlot::search(Effort effort, const ProgressCallback& progress) {
  const Faults faults = faults_of(services_->hardware);
  auto records = sktune::tune(*operation_, key(), effort, services_->pacer, progress);
  for (TuningRecord& record : records) {
    record.rows = pattern_size_.rows;
    record.entries = pattern_size_.entries;
  }
  const TuningRecord& best = records.front();
  const auto plan = activate(best.payload, PlanSource::tuned, best.plan_seconds);
  spdlog::info("Tuned {} ({}, {}, {} right-hand sides) in {:.2f} s: {:.1f} us a run",
               abbreviated(key().fingerprint), key().options, key().precision, key().rhs_class,
               best.tuning_seconds, 1e6 * best.plan_seconds);
  Counts& counts = services_->commons->counts;
  ++counts.tunings;
  counts.tuning_seconds += best.tuning_seconds;
  // Whoever sees the plan in use may count on its being stored. If it can't be, it serves anyway.
  try {
    stored_.store(std::move(records), faults_of(services_->hardware) != faults);
  } catch (const Error&) {
    switch_to(plan);
    throw;
  }
  switch_to(plan);
}

PlanReport PlanSlot::report(const ActivePlan& plan) const {
  PlanReport report{plan.status, plan.text, key(), std::nullopt};
  try {
    report.record = stored_.find(Detail::with_profile);
  } catch (const Error& error) {
    stored_.log_unused(error);
  }
  return report;
}

}  // namespace sktune
