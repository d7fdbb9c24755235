#include "proto/records.h"

#include <vector>

namespace sktune::wire {
namespace {

v1::LevelTime encode_line(const LevelTime& time) {
  v1::LevelTime message;
  message.set_first_level(time.first_level);
  message.set_level_count(time.level_count);
  message.set_rows(time.rows);
  message.set_entries(time.entries);
  message.set_cpu_seconds(time.cpu_seconds);
  if (time.gpu_seconds) message.set_gpu_seconds(*time.gpu_seconds);
  message.set_oracle_device(time.oracle_device);
  message.set_plan_device(time.plan_device);
  return message;
}

LevelTime decode_line(const v1::LevelTime& message) {
  return {.first_level = message.first_level(),
          .level_count = message.level_count(),
          .rows = message.rows(),
          .entries = message.entries(),
          .cpu_seconds = message.cpu_seconds(),
          .gpu_seconds = if_present(message.has_gpu_seconds(), message.gpu_seconds()),
          .oracle_device = message.oracle_device(),
          .plan_device = message.plan_device()};
}

v1::RaceResult encode_line(const RaceResult& result) {
  v1::RaceResult message;
  message.set_devices(result.devices);
  message.set_plan(result.plan);
  message.set_seconds(result.seconds);
  return message;
}

RaceResult decode_line(const v1::RaceResult& message) {
  return {.devices = message.devices(), .plan = message.plan(), .seconds = message.seconds()};
}

template <class Lines>
auto decode_lines(const Lines& messages) {
  std::vector<decltype(decode_line(messages[0]))> lines;
  lines.reserve(messages.size());
  for (const auto& message : messages) lines.push_back(decode_line(message));
  return lines;
}

/// Cuts between characters, since a protobuf string must be UTF-8.
std::string shortened(const std::string& text) {
  std::size_t size = 1000;
  if (text.size() <= size) return text;
  while (size > 0 && (text[size] & 0xc0) == 0x80) --size;
  return text.substr(0, size) + "...";
}

}  // namespace

v1::Machine encode(const Machine& machine) {
  v1::Machine message;
  message.set_cpu(machine.cpu);
  message.set_threads(machine.threads);
  message.set_gpu(machine.gpu);
  message.set_driver(machine.driver);
  return message;
}

Machine decode(const v1::Machine& message) {
  return {.cpu = message.cpu(),
          .threads = message.threads(),
          .gpu = message.gpu(),
          .driver = message.driver()};
}

v1::PlanKey encode(const PlanKey& key) {
  v1::PlanKey message;
  message.set_fingerprint(key.fingerprint);
  message.set_operation(key.operation);
  message.set_options(key.options);
  message.set_precision(key.precision);
  message.set_rhs_class(key.rhs_class);
  message.set_location(key.location);
  *message.mutable_machine() = encode(key.machine);
  message.set_kernel_version(key.kernel_version);
  return message;
}

PlanKey decode(const v1::PlanKey& message) {
  return {.fingerprint = message.fingerprint(),
          .operation = message.operation(),
          .options = message.options(),
          .precision = message.precision(),
          .rhs_class = message.rhs_class(),
          .location = message.location(),
          .machine = decode(message.machine()),
          .kernel_version = message.kernel_version()};
}

v1::LevelSummary encode(const LevelSummary& levels) {
  v1::LevelSummary message;
  message.set_count(levels.count);
  message.set_least_rows(levels.least_rows);
  message.set_mean_rows(levels.mean_rows);
  message.set_greatest_rows(levels.greatest_rows);
  return message;
}

LevelSummary decode(const v1::LevelSummary& message) {
  return {.count = message.count(),
          .least_rows = message.least_rows(),
          .mean_rows = message.mean_rows(),
          .greatest_rows = message.greatest_rows()};
}

v1::TuningRecord encode(const TuningRecord& record) {
  v1::TuningRecord message;
  *message.mutable_key() = encode(record.key);
  message.set_rows(record.rows);
  message.set_entries(record.entries);
  *message.mutable_levels() = encode(record.levels);
  message.set_payload(record.payload);
  message.set_plan_seconds(record.plan_seconds);
  message.set_cpu_seconds(record.cpu_seconds);
  if (record.gpu_seconds) message.set_gpu_seconds(*record.gpu_seconds);
  message.set_oracle_seconds(record.oracle_seconds);
  message.set_effort(record.effort);
  message.set_tuning_seconds(record.tuning_seconds);
  message.set_tuned_at_unix_seconds(record.tuned_at_unix_seconds);
  for (const auto& line : record.race) *message.add_race() = encode_line(line);
  for (const auto& line : record.profile) *message.add_profile() = encode_line(line);
  return message;
}

TuningRecord decode(const v1::TuningRecord& message) {
  return {.key = decode(message.key()),
          .rows = message.rows(),
          .entries = message.entries(),
          .levels = decode(message.levels()),
          .payload = message.payload(),
          .plan_seconds = message.plan_seconds(),
          .cpu_seconds = message.cpu_seconds(),
          .gpu_seconds = if_present(message.has_gpu_seconds(), message.gpu_seconds()),
          .oracle_seconds = message.oracle_seconds(),
          .effort = message.effort(),
          .tuning_seconds = message.tuning_seconds(),
          .tuned_at_unix_seconds = message.tuned_at_unix_seconds(),
          .race = decode_lines(message.race()),
          .profile = decode_lines(message.profile())};
}

v1::Failure encode(const Error& error) {
  v1::Failure message;
  message.set_code(static_cast<int>(error.code()));
  message.set_reason(error.reason());
  message.set_cause(shortened(error.cause()));
  const auto& [row, column] = error.position();
  if (row) message.set_row(*row);
  if (column) message.set_column(*column);
  return message;
}

Error decode(const v1::Failure& message) {
  return {static_cast<Code>(message.code()),
          message.reason(),
          message.cause(),
          {.row = if_present(message.has_row(), message.row()),
           .column = if_present(message.has_column(), message.column())}};
}

v1::Status status_of(const Error& error) {
  v1::Status status;
  status.set_code(static_cast<int>(error.code()));
  status.set_message(error.reason() + ": " + shortened(error.what()));
  status.add_details()->PackFrom(encode(error));
  return status;
}

std::optional<Error> error_in(const std::string& status_details) {
  v1::Status status;
  if (!status.ParseFromString(status_details)) return std::nullopt;
  for (const auto& detail : status.details()) {
    if (v1::Failure failure; detail.UnpackTo(&failure)) return decode(failure);
  }
  return std::nullopt;
}

}  // namespace sktune::wire
