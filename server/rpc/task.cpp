#include "server/rpc/task.h"

#include "kernels/stopwatch.h"
#include "proto/records.h"
#include "server/rpc/replies.h"

namespace sktune::rpc {
namespace {

/// So that a reply fits a packet of the shared-memory socket.
constexpr int max_progress_items = 256;

/// A reason of its own tells the client which of its two matrices to send again.
std::shared_ptr<Handle> find_preconditioner(Caller& caller, const std::string& name) {
  try {
    return name.empty() ? nullptr : caller.find(name);
  } catch (const Error& error) {
    throw Error(error.code(), "UNKNOWN_PRECONDITIONER", error.cause());
  }
}

IterationTask decode(Caller& caller, const v1::Iteration& message) {
  using enum IterativeMethod;
  IterationSettings settings{
      .method = choose("method", message.method(), std::array{cg, bicgstab, gmres}),
      .relative_tolerance =
          wire::if_present(message.has_relative_tolerance(), message.relative_tolerance()),
      .absolute_tolerance = message.absolute_tolerance()};
  if (message.has_max_iterations()) settings.max_iterations = message.max_iterations();
  if (message.has_restart()) settings.restart = message.restart();
  constexpr std::array<std::optional<Location>, 3> locations{std::nullopt, Location::host,
                                                             Location::device};
  return {settings, find_preconditioner(caller, message.preconditioner()),
          choose("location", message.location(), locations)};
}

/// Gathers residuals into few replies. It sends even without any, since that is how the server
/// learns that a client has gone.
class Reporter {
 public:
  Reporter(const ProgressSender& send, bool wants_residuals)
      : send_(send), wants_residuals_(wants_residuals) {}

  void add(std::span<const double> residuals) {
    constexpr double pause_seconds = 0.05;
    for (const double residual : residuals.first(wants_residuals_ ? residuals.size() : 0)) {
      reply_.mutable_progress()->add_residuals(residual);
      if (reply_.progress().residuals_size() == max_progress_items) send();
    }
    if (since_last_.seconds() > pause_seconds) send();
  }

  void finish() {
    if (reply_.progress().residuals_size() > 0) send();
  }

 private:
  void send() {
    v1::TaskProgress& progress = *reply_.mutable_progress();
    send_(reply_);
    progress.Clear();
    since_last_ = {};
  }

  const ProgressSender& send_;
  bool wants_residuals_;
  v1::SolveReply reply_;
  Stopwatch since_last_;
};

void send_frontiers(const SearchReport& report, const ProgressSender& send) {
  auto next = report.frontier_sizes.begin();
  for (const auto& [variant, frontiers] : report.variants) {
    for (const auto end = next + frontiers; next != end;) {
      const auto first = next;
      next += std::min<std::int64_t>(end - next, max_progress_items);
      v1::SolveReply reply;
      reply.mutable_progress()->set_variant(variant);
      reply.mutable_progress()->mutable_frontier_sizes()->Add(first, next);
      send(reply);
    }
  }
}

}  // namespace

v1::SolveReply run_task(Caller& caller, Handle& handle, RunRequest request, const v1::Task& task,
                        const ProgressSender& send) {
  if (task.has_product()) {
    const v1::Product& product = task.product();
    request.product = {product.has_alpha() ? product.alpha() : 1, product.beta(),
                       product.time_phases()};
  }
  if (task.has_search() && !handle.summary().is_graph()) {
    refuse("WRONG_HANDLE", "only a graph can be searched");
  }
  if (!task.has_iteration()) {
    const RunResult result = handle.run(request);
    if (task.search().report_frontiers()) send_frontiers(result.search.value(), send);
    return encode(result);
  }

  Reporter reporter(send, task.iteration().stream_residuals());
  request.iteration = decode(caller, task.iteration());
  request.iteration->watch = [&](std::span<const double> residuals) { reporter.add(residuals); };
  const RunResult result = handle.run(request);
  reporter.finish();
  return encode(result);
}

}  // namespace sktune::rpc
