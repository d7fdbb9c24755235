#include "server/engine/plan_slot.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "matrix/fingerprint.h"
#include "sktune/error.h"
#include "tuner/tuner.h"

namespace sktune {
namespace {

constexpr std::size_t short_digest_digits = 16;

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

int rhs_class_of(std::int64_t rhs_count) {
  if (rhs_count <= 1) return 1;
  return rhs_count < 16 ? 8 : 64;
}

PlanStatus combine(std::span<const PlanStatus> plans) {
  if (plans.size() == 1) return plans.front();
  std::string ids;
  for (const PlanStatus& plan : plans) ids += plan.id;
  return {sha256(ids).substr(0, short_digest_digits),
          std::ranges::min(plans, {}, &PlanStatus::source).source};
}

PlanSlot::PlanSlot(Services& services, std::shared_ptr<const Operation> operation, PlanKey key,
                   ResidentWay resident, std::string attachment)
    : services_(&services),
      operation_(std::move(operation)),
      key_(std::move(key)),
      resident_(std::move(resident)),
      attachment_(std::move(attachment)),
      entries_(operation_->size().entries) {}

PlanStatus PlanSlot::status_of(const std::string& text, PlanSource source) const {
  const Machine& machine = key_.machine;
  const std::string all = fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}", key_.fingerprint,
                                      key_.operation, key_.options, key_.precision, machine.cpu,
                                      machine.gpu, machine.driver, key_.kernel_version, text);
  return {sha256(all + attachment_).substr(0, short_digest_digits), source};
}

PlanStatus PlanSlot::stand_in_for(const ActivePlan& plan) const {
  return status_of(to_text(operation_->reference()), plan.status.source);
}

std::shared_ptr<const ActivePlan> PlanSlot::activate(const std::string& text, PlanSource source,
                                                     double recorded_seconds) const {
  const Plan plan = parse_plan(text, std::ssize(operation_->levels()));
  return std::make_shared<ActivePlan>(ActivePlan{status_of(text, source), text,
                                                 operation_->schedule(plan), recorded_seconds,
                                                 threads_of(plan)});
}

std::shared_ptr<const ActivePlan> PlanSlot::reference() const {
  return activate(to_text(operation_->reference()), PlanSource::estimated);
}

std::shared_ptr<const ActivePlan> PlanSlot::estimated() const {
  try {
    return activate(to_text(operation_->estimate(key_.rhs_class)), PlanSource::estimated);
  } catch (const Error& error) {
    spdlog::warn("The serial reference stands in for the estimated plan: {}", error.what());
    return reference();
  }
}

std::optional<TuningRecord> PlanSlot::find_record(Detail detail) const {
  auto record = services_->database.find(key_, detail);
  if (!record) return record;
  const auto [text, attachment] = split_payload(record->payload);
  if (attachment != attachment_) return std::nullopt;
  record->payload.resize(text.size());
  return record;
}

std::shared_ptr<const ActivePlan> PlanSlot::stored(std::shared_ptr<const ActivePlan> known) const {
  try {
    const auto record = find_record(Detail::summary);
    if (!record) return nullptr;
    if (known && known->status.source != PlanSource::estimated && known->text == record->payload) {
      return known;
    }
    return activate(record->payload, PlanSource::cached, record->plan_seconds);
  } catch (const Error& error) {
    spdlog::warn("The stored plan of {} is left unused: {}", key_.fingerprint, error.what());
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
    if (!std::exchange(has_run_, true) && !current_ && key_.rhs_class == 1) {
      look_up();
      if (!current_) return reference();
    }
  }
  return current();
}

// Round figures for a server's cores and a data-centre GPU, good to a factor of about three.
void PlanSlot::estimate_outlook(Outlook& outlook) const {
  const std::span levels = operation_->levels();
  const auto level_count = static_cast<Index>(levels.size());
  double entries = 0;
  for (const LevelSize& level : levels) entries += level.entries;
  const double serial_seconds = 0.7e-9 * entries;
  const double speedup = 1 + (0.5 * (key_.machine.threads - 1));
  outlook.host_seconds =
      std::min(serial_seconds, (0.3e-6 * level_count) + (serial_seconds / speedup));
  if (!resident_.likeliest || levels.empty()) return;
  outlook.plan = {{{0, level_count}, *resident_.likeliest}};
  outlook.device_seconds = 5e-6 + (0.2e-6 * level_count) + (0.01e-9 * entries);
}

// A plan that hands over to the CPU would stall the queue, so the fastest that doesn't is taken.
void PlanSlot::read_outlook(Outlook& outlook) const {
  const auto on_host = services_->database.find(key_, Detail::summary);
  if (!on_host) return;
  PlanKey key = key_;
  key.location = name_of(Location::device);
  const std::vector<RaceResult> race =
      services_->database.find(key, Detail::summary).value_or(TuningRecord()).race;
  if (const auto best = std::ranges::find(race, "gpu", &RaceResult::devices); best != race.end()) {
    outlook.plan = parse_plan(best->plan, std::ssize(operation_->levels()));
    outlook.device_seconds = best->seconds;
  }
  outlook.host_seconds = on_host->plan_seconds;
  const bool is_own = current_ && current_->status.source == PlanSource::tuned;
  outlook.status.source = is_own ? PlanSource::tuned : PlanSource::cached;
}

std::shared_ptr<const Outlook> PlanSlot::outlook() {
  const std::scoped_lock lock(mutex_);
  if (outlook_) return outlook_;
  auto outlook = std::make_shared<Outlook>();
  outlook->way = resident_;
  estimate_outlook(*outlook);
  try {
    read_outlook(*outlook);
  } catch (const Error& error) {
    spdlog::warn("The stored plan of {} is left unused: {}", key_.fingerprint, error.what());
  }
  outlook->status = status_of(to_text(outlook->plan), outlook->status.source);
  return outlook_ = std::move(outlook);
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
      plan.recorded_seconds * std::max(1.0, static_cast<double>(rhs_count) / key_.rhs_class);
  if (!SlowWatch::is_slow(seconds, expected)) return slow_watch_.note_usual_run();
  if (!services_->background || !services_->pacer.runs_alone()) return;
  {
    const std::scoped_lock lock(mutex_);
    if (current_.get() != &plan) return;
  }
  if (!slow_watch_.note_slow_run()) return;
  spdlog::warn("The plan of {} keeps taking {:.0f} us, not {:.0f}, and will be tuned again",
               key_.fingerprint.substr(0, short_digest_digits), 1e6 * seconds, 1e6 * expected);
  ++services_->commons->counts.slow_plans;
  is_slow_ = true;
  services_->background->add(shared_from_this());
}

// Someone who tuned ahead of time, with other threads or another device, should hear of it.
void PlanSlot::explain_miss() const try {
  for (const TuningRecord& record : services_->database.list(key_.fingerprint, Detail::summary)) {
    PlanKey other = record.key;
    const Machine machine = std::exchange(other.machine, key_.machine);
    if (other != key_ || machine == key_.machine) continue;
    const auto text = [](const Machine& own) {
      return fmt::format("{} threads of {}, and {} {}", own.threads, own.cpu,
                         own.gpu.empty() ? "no GPU" : own.gpu, own.driver);
    };
    spdlog::warn("The stored plan of {} is for other hardware: {}; here it is {}",
                 key_.fingerprint.substr(0, short_digest_digits), text(machine),
                 text(key_.machine));
    ++services_->commons->counts.plans_of_other_hardware;
    return;
  }
} catch (const Error&) {
  return;  // The look-up has said so.
}

void PlanSlot::tune_in_background() {
  const ChargeTo server(services_->commons->account);
  if (is_slow_.exchange(false)) {
    const auto record = find_record(Detail::summary);
    const bool was_patient = record && record->effort == "patient";
    return tune(was_patient ? Effort::patient : Effort::normal, true, {});
  }
  // The next solve needs this layout, and would have to make it without the team.
  if (current()->status.source == PlanSource::estimated) explain_miss();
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
  auto records = sktune::tune(*operation_, key_, effort, services_->pacer, progress);
  const TuningRecord& best = records.front();
  const auto plan = activate(best.payload, PlanSource::tuned, best.plan_seconds);
  spdlog::info("Tuned {} ({}, {}, {} right-hand sides) in {:.2f} s: {:.1f} us a run",
               key_.fingerprint.substr(0, short_digest_digits), key_.options, key_.precision,
               key_.rhs_class, best.tuning_seconds, 1e6 * best.plan_seconds);
  Counts& counts = services_->commons->counts;
  ++counts.tunings;
  counts.tuning_seconds += best.tuning_seconds;
  for (TuningRecord& record : records) record.payload = to_bytes({record.payload, attachment_});
  // Whoever sees the plan in use may count on its being stored. If it can't be, it serves anyway.
  try {
    const bool missed_device = faults_of(services_->hardware) != faults && !best.gpu_seconds;
    if (missed_device && find_record(Detail::summary).value_or(best).gpu_seconds) {
      spdlog::warn("The device failed during tuning, so the plan that was stored before stays so");
    } else {
      services_->database.store(records);
    }
  } catch (const Error&) {
    switch_to(plan);
    throw;
  }
  switch_to(plan);
}

PlanReport PlanSlot::report(const ActivePlan& plan) const {
  PlanReport report{plan.status, plan.text, key_, std::nullopt};
  try {
    report.record = find_record(Detail::with_profile);
  } catch (const Error& error) {
    spdlog::warn("The stored plan of {} can't be read: {}", key_.fingerprint, error.what());
  }
  return report;
}

}  // namespace sktune
