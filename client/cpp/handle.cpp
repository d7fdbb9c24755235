#include "sktune/handle.h"

#include <functional>
#include <vector>

#include "client/cpp/messages.h"
#include "client/cpp/remote_matrix.h"

namespace sktune::client {
namespace {

template <class Real>
std::int64_t count_columns(const MatrixSummary& matrix, std::span<const Real> b,
                           std::span<Real> x) {
  if (std::is_same_v<Real, float> != (matrix.precision == Precision::f32)) {
    throw Error(Code::invalid_argument, "BAD_TYPE",
                matrix.precision == Precision::f32 ? "this handle's vectors are floats"
                                                   : "this handle's vectors are doubles");
  }
  const std::int64_t columns = matrix.rows == 0 ? 1 : std::ssize(b) / matrix.rows;
  if (columns * matrix.rows != std::ssize(b) || x.size() != b.size()) {
    throw Error(Code::invalid_argument, "LENGTH_MISMATCH",
                "b has " + std::to_string(b.size()) + " elements and x has " +
                    std::to_string(x.size()) + ", but both need the same whole columns of " +
                    std::to_string(matrix.rows));
  }
  return columns;
}

template <class Real>
SolveResult solve_with(RemoteMatrix& matrix, std::span<const Real> b, std::span<Real> x,
                       const SolveOptions& options, const Deadline& deadline) {
  const std::int64_t columns = count_columns(matrix.summary(), b, x);
  if (columns == 0) return {};

  // An attempt that fails half-way must leave b whole for the next.
  std::vector<Real> separate_b;
  const std::less<const Real*> before;
  if (before(b.data(), x.data() + x.size()) && before(x.data(), b.data() + b.size())) {
    separate_b.assign(b.begin(), b.end());
    b = separate_b;
  }

  v1::SolveRequest request;
  *request.mutable_use() = encode(Use{.transposed = options.transposed, .rhs_count = columns});
  *request.mutable_b() = describe(Values(b));
  request.set_measure_error(options.measure_error);
  request.set_verify(options.verify);
  SolveResult result;
  matrix.with_session(deadline, [&](Session& session) {
    bool is_shared = false;
    result = decode(session.on_lane(deadline, [&](Lane& lane) {
      is_shared = lane.is_shared();
      return lane.solve(request, std::as_bytes(b), std::as_writable_bytes(x), deadline);
    }));
    result.used_shared_memory = is_shared;
  });
  return result;
}

template <class Real>
std::future<SolveResult> start_solve(std::shared_ptr<RemoteMatrix> matrix, std::span<const Real> b,
                                     std::span<Real> x, SolveOptions options,
                                     const CallOptions& call) {
  return std::async(std::launch::async, [=, matrix = std::move(matrix), deadline = Deadline(call)] {
    return solve_with(*matrix, b, x, options, deadline);
  });
}

PlanReport get_plan(RemoteMatrix& matrix, const Use& use, Profiles profiles,
                    const Deadline& deadline) {
  v1::GetPlanRequest request;
  *request.mutable_use() = encode(use);
  request.set_omit_profile(profiles == Profiles::omit);
  PlanReport report;
  matrix.with_session(deadline, [&](const Session& session) {
    const Target& target = session.target();
    request.set_handle(target.handle);
    Call call(*target.connection, "GetPlan", target.routing_key, deadline);
    call.request(request);
    report = decode(call.reply<v1::PlanReport>());
  });
  return report;
}

}  // namespace

Handle::Handle(std::shared_ptr<RemoteMatrix> matrix) : matrix_(std::move(matrix)) {}

const MatrixSummary& Handle::summary() const {
  return matrix_->summary();
}

void Handle::update_values(Values values, const CallOptions& call) {
  matrix_->update_values(values, Deadline(call));
}

void Handle::update_values(const MatrixView& matrix, const CallOptions& call) {
  matrix_->update_values(matrix, Deadline(call));
}

PlanReport Handle::tune(const TuneOptions& options, const CallOptions& call) {
  const Deadline deadline(call);
  v1::TuneRequest request = encode(options);
  v1::TuneReply reply;
  matrix_->with_session(deadline, [&](const Session& session) {
    const Target& target = session.target();
    request.set_handle(target.handle);
    Call tuning(*target.connection, "Tune", target.routing_key, deadline);
    tuning.request(request);
    tuning.end_requests();
    while (!(reply = tuning.next_reply<v1::TuneReply>()).has_report()) {
      if (options.progress) options.progress(reply.progress().phase(), reply.progress().fraction());
    }
  });
  return decode(reply.report());
}

PlanReport Handle::report(const Use& use, const CallOptions& call) const {
  return get_plan(*matrix_, use, Profiles::include, Deadline(call));
}

PlanSource Handle::plan_source(const Use& use, const CallOptions& call) const {
  return get_plan(*matrix_, use, Profiles::omit, Deadline(call)).status.source;
}

SolveResult Triangular::solve(std::span<const double> b, std::span<double> x,
                              const SolveOptions& options, const CallOptions& call) const {
  return solve_with(*matrix(), b, x, options, Deadline(call));
}

SolveResult Triangular::solve(std::span<const float> b, std::span<float> x,
                              const SolveOptions& options, const CallOptions& call) const {
  return solve_with(*matrix(), b, x, options, Deadline(call));
}

std::future<SolveResult> Triangular::solve_async(std::span<const double> b, std::span<double> x,
                                                 const SolveOptions& options,
                                                 const CallOptions& call) const {
  return start_solve(matrix(), b, x, options, call);
}

std::future<SolveResult> Triangular::solve_async(std::span<const float> b, std::span<float> x,
                                                 const SolveOptions& options,
                                                 const CallOptions& call) const {
  return start_solve(matrix(), b, x, options, call);
}

}  // namespace sktune::client
