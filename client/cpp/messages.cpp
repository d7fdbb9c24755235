#include "client/cpp/messages.h"

#include "proto/lu.h"

namespace sktune::client {
namespace {

/// The public enums have the protocol's numbers, so a cast converts them.
constexpr bool same(auto ours, auto theirs) {
  return static_cast<int>(ours) == static_cast<int>(theirs);
}
static_assert(same(Format::csc, v1::FORMAT_CSC) && same(Format::coo, v1::FORMAT_COO));
static_assert(same(Precision::f32, v1::PRECISION_F32));
static_assert(same(Triangle::lower, v1::TRIANGLE_LOWER) &&
              same(Triangle::upper, v1::TRIANGLE_UPPER));
static_assert(same(Effort::quick, v1::EFFORT_QUICK) && same(Effort::patient, v1::EFFORT_PATIENT));
static_assert(same(PlanSource::tuned, v1::PLAN_SOURCE_TUNED) &&
              same(PlanSource::cached, v1::PLAN_SOURCE_CACHED));
static_assert(same(Storage::ellpack_r, v1::STORAGE_ELLPACK_R) &&
              same(Storage::sell, v1::STORAGE_SELL));
static_assert(same(PreconditionerKind::ic0, v1::PRECONDITIONER_KIND_IC0) &&
              same(PreconditionerKind::ilu0, v1::PRECONDITIONER_KIND_ILU0));
static_assert(same(IterativeMethod::gmres, v1::ITERATIVE_METHOD_GMRES));
static_assert(same(Location::device, v1::LOCATION_DEVICE));

v1::UploadRequest upload_of(const auto& options) {
  v1::UploadRequest request;
  request.set_precision(static_cast<v1::Precision>(options.precision));
  request.set_keep_plan(options.keep_plan);
  return request;
}

v1::SolveRequest solve_of(const auto& options) {
  v1::SolveRequest request;
  request.mutable_use()->set_transposed(options.transposed);
  request.set_measure_error(options.measure_error);
  request.set_verify(options.verify);
  return request;
}

PlanStatus decode(const v1::PlanStatus& status) {
  return {.id = status.id(), .source = static_cast<PlanSource>(status.source())};
}

}  // namespace

v1::Matrix describe(const MatrixView& matrix) {
  v1::Matrix message;
  message.set_format(static_cast<v1::Format>(matrix.format));
  message.set_rows(matrix.rows);
  message.set_columns(matrix.columns);
  *message.mutable_outer() = describe(matrix.outer);
  *message.mutable_inner() = describe(matrix.inner);
  if (matrix.values) *message.mutable_values() = describe(*matrix.values);
  return message;
}

std::string routing_key(const MatrixView& matrix) {
  return std::to_string(matrix.rows) + "x" + std::to_string(matrix.columns) + "-" +
         std::to_string(describe(matrix.inner).length());
}

v1::UploadRequest encode(const TriangularOptions& options) {
  v1::UploadRequest request = upload_of(options);
  v1::TriangularOptions& triangular = *request.mutable_triangular();
  triangular.set_triangle(static_cast<v1::Triangle>(options.triangle));
  triangular.set_take_triangle(options.take_triangle);
  triangular.set_unit_diagonal(options.unit_diagonal);
  return request;
}

v1::UploadRequest encode(const LuOptions& options) {
  v1::UploadRequest request = upload_of(options);
  *request.mutable_lu() = wire::encode(options.settings);
  return request;
}

v1::UploadRequest encode(const TridiagonalOptions& options) {
  v1::UploadRequest request = upload_of(options);
  request.mutable_tridiagonal()->set_systems(options.systems);
  request.mutable_tridiagonal()->set_interleaved(options.interleaved);
  return request;
}

v1::UploadRequest encode(const GraphOptions& options) {
  v1::UploadRequest request;
  request.set_keep_plan(options.keep_plan);
  request.mutable_graph()->set_undirected(options.undirected);
  return request;
}

v1::UploadRequest encode(const MatrixOptions& options) {
  v1::UploadRequest request = upload_of(options);
  request.mutable_general()->set_storage(static_cast<v1::Storage>(options.storage));
  return request;
}

v1::UploadRequest encode(const PreconditionerOptions& options, v1::PreconditionerKind kind) {
  v1::UploadRequest request = upload_of(options);
  request.mutable_preconditioner()->set_kind(kind);
  return request;
}

v1::SolveRequest encode(const SolveOptions& options) {
  return solve_of(options);
}

v1::SolveRequest encode(const DirectSolveOptions& options) {
  return solve_of(options);
}

v1::SolveRequest encode(const SearchOptions& options) {
  v1::SolveRequest request;
  request.set_verify(options.verify);
  request.mutable_task()->mutable_search()->set_report_frontiers(options.report_frontiers);
  return request;
}

v1::SolveRequest encode(const ProductOptions& options) {
  v1::SolveRequest request = solve_of(options);
  v1::Product& product = *request.mutable_task()->mutable_product();
  product.set_alpha(options.alpha);
  product.set_beta(options.beta);
  product.set_time_phases(options.time_phases);
  return request;
}

v1::SolveRequest encode(const IterationOptions& options) {
  v1::SolveRequest request = solve_of(options);
  v1::Iteration& iteration = *request.mutable_task()->mutable_iteration();
  const IterationSettings& settings = options.settings;
  iteration.set_method(static_cast<v1::IterativeMethod>(settings.method));
  if (settings.relative_tolerance) iteration.set_relative_tolerance(*settings.relative_tolerance);
  iteration.set_absolute_tolerance(settings.absolute_tolerance);
  iteration.set_max_iterations(settings.max_iterations);
  iteration.set_restart(settings.restart);
  iteration.set_location(static_cast<v1::Location>(options.location));
  iteration.set_stream_residuals(options.on_residual != nullptr);
  return request;
}

v1::Use encode(const Use& use) {
  v1::Use message;
  message.set_transposed(use.transposed);
  message.set_rhs_count(use.rhs_count);
  return message;
}

v1::TuneRequest encode(const TuneOptions& options) {
  v1::TuneRequest request;
  *request.mutable_use() = encode(options.use);
  request.set_effort(static_cast<v1::Effort>(options.effort));
  request.set_force(options.force);
  return request;
}

MatrixSummary decode(const v1::UploadReply& reply, v1::Precision precision) {
  return {.fingerprint = reply.fingerprint(),
          .operation = reply.operation(),
          .triangle = static_cast<Triangle>(reply.triangle()),
          .precision = static_cast<Precision>(precision),
          .rows = reply.rows(),
          .columns = reply.columns(),
          .entries = reply.entries(),
          .levels = wire::decode(reply.levels())};
}

SolveResult decode(const v1::SolveReply& reply) {
  return {.plan = decode(reply.plan()),
          .run_seconds = reply.run_seconds(),
          .backward_error = wire::if_present(reply.has_backward_error(), reply.backward_error()),
          .reference_difference =
              wire::if_present(reply.has_reference_difference(), reply.reference_difference()),
          .lu = wire::if_present(reply.has_lu(), wire::decode(reply.lu()))};
}

PlanReport decode(const v1::PlanReport& report) {
  return {.status = decode(report.status()),
          .plan = report.plan(),
          .key = wire::decode(report.key()),
          .record = wire::if_present(report.has_record(), wire::decode(report.record())),
          .lu = wire::if_present(report.has_lu(), wire::decode(report.lu()))};
}

Hardware decode(const v1::ListDevicesReply& reply) {
  Hardware hardware{
      .machine = wire::decode(reply.machine()), .devices = {}, .advice = reply.advice()};
  for (const v1::Device& device : reply.devices()) {
    hardware.devices.push_back({.index = device.index(),
                                .name = device.name(),
                                .platform = device.platform(),
                                .driver = device.driver(),
                                .is_gpu = device.is_gpu(),
                                .has_f64 = device.has_f64(),
                                .compute_units = device.compute_units(),
                                .memory_bytes = device.memory_bytes(),
                                .in_use = device.in_use()});
  }
  return hardware;
}

}  // namespace sktune::client
