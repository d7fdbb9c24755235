#include "server/engine/stored_plan.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <utility>

#include "matrix/fingerprint.h"

namespace sktune {

std::string StoredPlan::id_of(const std::string& text) const {
  const Machine& machine = key_.machine;
  const std::string all = fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}", key_.fingerprint,
                                      key_.operation, key_.options, key_.precision, machine.cpu,
                                      machine.gpu, machine.driver, key_.kernel_version, text);
  return abbreviated(sha256(all + attachment_));
}

std::optional<TuningRecord> StoredPlan::find(Detail detail, Location location) const {
  PlanKey key = key_;
  key.location = name_of(location);
  auto record = services_->database.find(key, detail);
  if (!record) return record;
  const auto [text, attachment] = split_payload(record->payload);
  if (attachment != attachment_) return std::nullopt;
  record->payload.resize(text.size());
  return record;
}

void StoredPlan::store(std::vector<TuningRecord> records, bool device_failed) const {
  const TuningRecord& best = records.front();
  if (device_failed && !best.gpu_seconds && find(Detail::summary).value_or(best).gpu_seconds) {
    spdlog::warn("The device failed during tuning, so the plan that was stored before stays so");
    return;
  }
  for (TuningRecord& record : records) record.payload = to_bytes({record.payload, attachment_});
  services_->database.store(records);
}

void StoredPlan::log_unused(const Error& error) const {
  spdlog::warn("The stored plan of {} is left unused: {}", key_.fingerprint, error.what());
}

void StoredPlan::explain_miss() const try {
  for (const TuningRecord& record : services_->database.list(key_.fingerprint, Detail::summary)) {
    PlanKey other = record.key;
    const Machine machine = std::exchange(other.machine, key_.machine);
    if (other != key_ || machine == key_.machine) continue;
    const auto text = [](const Machine& own) {
      return fmt::format("{} threads of {}, and {} {}", own.threads, own.cpu,
                         own.gpu.empty() ? "no GPU" : own.gpu, own.driver);
    };
    spdlog::warn("The stored plan of {} is for other hardware: {}; here it is {}",
                 abbreviated(key_.fingerprint), text(machine), text(key_.machine));
    ++services_->commons->counts.plans_of_other_hardware;
    return;
  }
} catch (const Error&) {
  return;  // The look-up has said so.
}

}  // namespace sktune
