// What the database holds for one plan.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/engine/services.h"

namespace sktune {

/// The first digits of a digest, for ids and for the log.
inline std::string abbreviated(const std::string& digest) {
  return digest.substr(0, 16);
}

/// Thread-safe. It throws the database's errors.
class StoredPlan {
 public:
  /// An `attachment` is stored with the plan, and a stored plan with another one is passed over.
  StoredPlan(Services& services, PlanKey key, std::string attachment)
      : services_(&services), key_(std::move(key)), attachment_(std::move(attachment)) {}

  [[nodiscard]] const PlanKey& key() const { return key_; }
  /// What names a plan with this text, stored or not.
  [[nodiscard]] std::string id_of(const std::string& text) const;

  /// The record has only the plan's text for its payload.
  [[nodiscard]] std::optional<TuningRecord> find(Detail detail,
                                                 Location location = Location::host) const;
  /// With `device_failed`, a plan that knows no GPU doesn't replace one that does.
  void store(std::vector<TuningRecord> records, bool device_failed) const;

  void log_unused(const Error& error) const;
  /// Someone who tuned ahead of time, with other threads or another device, should hear of it.
  void explain_miss() const;

 private:
  Services* services_;
  PlanKey key_;
  std::string attachment_;
};

}  // namespace sktune
