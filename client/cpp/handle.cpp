#include "sktune/handle.h"

#include "client/cpp/messages.h"
#include "client/cpp/remote_matrix.h"
#include "client/cpp/run.h"

namespace sktune::client {
namespace {

template <class Real>
SolveResult solve_with(RemoteMatrix& matrix, std::span<const Real> b, std::span<Real> x,
                       const SolveOptions& options, const Deadline& deadline) {
  return run(matrix, encode(options), b, x, {}, deadline).result;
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

SolveResult DirectSolver::solve(std::span<const double> b, std::span<double> x,
                                const DirectSolveOptions& options, const CallOptions& call) const {
  return run(*matrix(), encode(options), b, x, {.values = options.values}, Deadline(call)).result;
}

SolveResult DirectSolver::solve(std::span<const float> b, std::span<float> x,
                                const DirectSolveOptions& options, const CallOptions& call) const {
  return run(*matrix(), encode(options), b, x, {.values = options.values}, Deadline(call)).result;
}

SearchResult Graph::search(std::span<const std::int32_t> sources, std::span<std::int32_t> trees,
                           const SearchOptions& options, const CallOptions& call) const {
  SearchReport report;
  const auto note = [&](const v1::TaskProgress& progress) {
    const auto& sizes = progress.frontier_sizes();
    if (report.variants.empty() || report.variants.back().variant != progress.variant()) {
      report.variants.push_back({progress.variant()});
    }
    report.variants.back().frontiers += sizes.size();
    report.frontier_sizes.insert(report.frontier_sizes.end(), sizes.begin(), sizes.end());
  };
  Extras extras{.on_attempt = [&] { report = {}; }};
  if (options.report_frontiers) extras.on_progress = note;  // It costs a copy of the trees.
  const auto [result, reply] =
      run(*matrix(), encode(options), sources, trees, extras, Deadline(call));
  report.largest_degree = reply.largest_degree();
  return {result, std::move(report)};
}

SolveResult Preconditioner::solve(std::span<const double> b, std::span<double> x, bool transposed,
                                  const CallOptions& call) const {
  return solve_with(*matrix(), b, x, {.transposed = transposed}, Deadline(call));
}

SolveResult Preconditioner::solve(std::span<const float> b, std::span<float> x, bool transposed,
                                  const CallOptions& call) const {
  return solve_with(*matrix(), b, x, {.transposed = transposed}, Deadline(call));
}

}  // namespace sktune::client
