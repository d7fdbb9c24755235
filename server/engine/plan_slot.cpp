#include "server/engine/plan_slot.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <utility>

#include "matrix/fingerprint.h"
#include "sktune/error.h"
#include "tuner/tuner.h"

namespace sktune {
namespace {

constexpr std::size_t short_digest_digits = 16;

}  // namespace

int rhs_class_of(std::int64_t rhs_count) {
  if (rhs_count <= 1) return 1;
  return rhs_count < 16 ? 8 : 64;
}

PlanSlot::PlanSlot(Services& services, std::shared_ptr<const Operation> operation, PlanKey key)
    : services_(&services), operation_(std::move(operation)), key_(std::move(key)) {}

PlanStatus PlanSlot::status_of(const std::string& text, PlanSource source) const {
  const Machine& machine = key_.machine;
  const std::string all = fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}", key_.fingerprint,
                                      key_.operation, key_.options, key_.precision, machine.cpu,
                                      machine.gpu, machine.driver, key_.kernel_version, text);
  return {sha256(all).substr(0, short_digest_digits), source};
}

PlanStatus PlanSlot::stand_in_for(const ActivePlan& plan) const {
  return status_of(to_text(operation_->reference()), plan.status.source);
}

std::shared_ptr<const ActivePlan> PlanSlot::activate(const std::string& text,
                                                     PlanSource source) const {
  const Plan plan = parse_plan(text, std::ssize(operation_->levels()));
  return std::make_shared<ActivePlan>(
      ActivePlan{status_of(text, source), text, operation_->schedule(plan)});
}

std::shared_ptr<const ActivePlan> PlanSlot::estimated() const {
  try {
    return activate(to_text(operation_->estimate(key_.rhs_class)), PlanSource::estimated);
  } catch (const Error& error) {
    spdlog::warn("The serial reference stands in for the estimated plan: {}", error.what());
    return activate(to_text(operation_->reference()), PlanSource::estimated);
  }
}

std::shared_ptr<const ActivePlan> PlanSlot::stored(std::shared_ptr<const ActivePlan> known) const {
  try {
    const auto record = services_->database.find(key_, Detail::summary);
    if (!record) return nullptr;
    if (known && known->status.source != PlanSource::estimated && known->text == record->payload) {
      return known;
    }
    return activate(record->payload, PlanSource::cached);
  } catch (const Error& error) {
    spdlog::warn("The stored plan of {} is left unused: {}", key_.fingerprint, error.what());
    return nullptr;
  }
}

std::shared_ptr<const ActivePlan> PlanSlot::current() {
  const std::scoped_lock lock(mutex_);
  if (!current_) current_ = stored(nullptr);
  if (!current_) current_ = estimated();
  return current_;
}

std::shared_ptr<const ActivePlan> PlanSlot::current_or_quickest() {
  {
    const std::scoped_lock lock(mutex_);
    if (!std::exchange(has_run_, true) && !current_ && key_.rhs_class == 1) {
      current_ = stored(nullptr);
      if (!current_) return activate(to_text(operation_->reference()), PlanSource::estimated);
    }
  }
  return current();
}

void PlanSlot::switch_to(std::shared_ptr<const ActivePlan> plan) {
  const std::scoped_lock lock(mutex_);
  current_.swap(plan);  // The old one is freed outside the lock.
}

bool PlanSlot::adopt_stored() {
  std::unique_lock lock(mutex_);
  std::shared_ptr<const ActivePlan> plan = current_;
  lock.unlock();
  plan = stored(std::move(plan));
  if (plan) switch_to(plan);
  return plan != nullptr;
}

void PlanSlot::want_tuning() {
  if (services_->background && !is_queued_.test_and_set()) {
    services_->background->add(shared_from_this());
  }
}

void PlanSlot::tune(Effort effort, bool force, const ProgressCallback& progress) {
  if (!force && adopt_stored()) return;
  const auto turn = services_->pacer.admit_tuning(progress);
  if (!force && adopt_stored()) return;

  const auto records = sktune::tune(*operation_, key_, effort, services_->pacer, progress);
  const auto plan = activate(records.front().payload, PlanSource::tuned);
  spdlog::info("Tuned {} ({}, {}, {} right-hand sides) in {:.2f} s: {:.1f} us a run",
               key_.fingerprint.substr(0, short_digest_digits), key_.options, key_.precision,
               key_.rhs_class, records.front().tuning_seconds, 1e6 * records.front().plan_seconds);
  // Whoever sees the plan in use may count on its being stored. If it can't be, it serves anyway.
  try {
    services_->database.store(records);
  } catch (const Error&) {
    switch_to(plan);
    throw;
  }
  switch_to(plan);
}

PlanReport PlanSlot::report(const ActivePlan& plan) const {
  return {plan.status, plan.text, key_, services_->database.find(key_, Detail::with_profile)};
}

}  // namespace sktune
