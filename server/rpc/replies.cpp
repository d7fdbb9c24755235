#include "server/rpc/replies.h"

#include "proto/lu.h"
#include "proto/records.h"

namespace sktune::rpc {
namespace {

v1::PlanStatus encode(const PlanStatus& status) {
  v1::PlanStatus message;
  message.set_id(status.id);
  message.set_source(status.source == PlanSource::tuned    ? v1::PLAN_SOURCE_TUNED
                     : status.source == PlanSource::cached ? v1::PLAN_SOURCE_CACHED
                                                           : v1::PLAN_SOURCE_ESTIMATED);
  return message;
}

v1::Phases encode(const product::Phases& phases) {
  v1::Phases message;
  message.set_upload_seconds(phases.upload_seconds);
  message.set_kernel_seconds(phases.kernel_seconds);
  message.set_download_seconds(phases.download_seconds);
  message.set_gigaflops(phases.gigaflops);
  message.set_gigabytes_per_second(phases.gigabytes_per_second);
  return message;
}

v1::IterationResult encode(const IterationResult& result) {
  v1::IterationResult message;
  const auto& [ending, iterations, relative_residual] = result.convergence;
  message.set_ending(static_cast<v1::Ending>(v1::ENDING_CONVERGED + static_cast<int>(ending)));
  message.set_iterations(iterations);
  message.set_relative_residual(relative_residual);
  message.set_location(result.location == Location::host ? v1::LOCATION_HOST : v1::LOCATION_DEVICE);
  message.set_shift(result.shift);
  return message;
}

}  // namespace

v1::UploadReply encode(const std::string& handle, const MatrixSummary& summary) {
  v1::UploadReply reply;
  reply.set_handle(handle);
  reply.set_fingerprint(summary.fingerprint);
  reply.set_operation(summary.operation);
  if (summary.part == Part::lower) reply.set_triangle(v1::TRIANGLE_LOWER);
  if (summary.part == Part::upper) reply.set_triangle(v1::TRIANGLE_UPPER);
  reply.set_rows(summary.rows);
  reply.set_columns(summary.columns);
  reply.set_entries(summary.entries);
  *reply.mutable_levels() = wire::encode(summary.levels);
  return reply;
}

v1::SolveReply encode(const RunResult& result) {
  v1::SolveReply reply;
  *reply.mutable_plan() = encode(result.plan);
  reply.set_run_seconds(result.run_seconds);
  if (result.backward_error) reply.set_backward_error(*result.backward_error);
  if (result.reference_difference) reply.set_reference_difference(*result.reference_difference);
  if (result.phases) *reply.mutable_phases() = encode(*result.phases);
  if (result.iteration) *reply.mutable_iteration() = encode(*result.iteration);
  if (result.lu) *reply.mutable_lu() = wire::encode(*result.lu);
  if (result.search) reply.set_largest_degree(result.search->largest_degree);
  return reply;
}

v1::PlanReport encode(const PlanReport& report) {
  v1::PlanReport message;
  *message.mutable_status() = encode(report.status);
  message.set_plan(report.plan);
  *message.mutable_key() = wire::encode(report.key);
  if (report.record) *message.mutable_record() = wire::encode(*report.record);
  if (report.lu) *message.mutable_lu() = wire::encode(*report.lu);
  return message;
}

v1::ListDevicesReply describe_hardware(const Engine& engine) {
  const DeviceList list = list_devices();
  v1::ListDevicesReply reply;
  *reply.mutable_machine() = wire::encode(engine.machine());
  reply.set_advice(list.advice);
  for (const DeviceInfo& device : list.devices) {
    v1::Device& message = *reply.add_devices();
    message.set_index(device.index);
    message.set_name(device.name);
    message.set_platform(device.platform);
    message.set_driver(device.driver);
    message.set_is_gpu(device.is_gpu);
    message.set_has_f64(device.has_f64);
    message.set_compute_units(device.compute_units);
    message.set_memory_bytes(device.memory_bytes);
    message.set_in_use(engine.uses_device(device.index));
  }
  return reply;
}

v1::SolveReply current_failure(const Caller& caller) {
  v1::SolveReply reply;
  *reply.mutable_failure() = wire::encode(caller.current_error());
  return reply;
}

}  // namespace sktune::rpc
