// One request to run a handle, whether it came by gRPC or through shared memory.
#pragma once

#include <functional>

#include "server/rpc/requests.h"
#include "server/rpc/traffic.h"

namespace sktune::rpc {

/// All of a `SolveRequest` or a `SharedSolve` but its arrays and its task.
template <class Message>
RunRequest decode_run(const Message& message) {
  return {.use = decode(message.use()),
          .b = {},
          .x = {},
          .measure_error = message.measure_error(),
          .verify = message.verify()};
}

/// Sends a reply that holds `progress`. It throws if the client has gone, which cancels the task.
using ProgressSender = std::function<void(const v1::SolveReply&)>;

/// Returns the reply, without `x`.
v1::SolveReply run_task(Caller& caller, Handle& handle, RunRequest request, const v1::Task& task,
                        const ProgressSender& send);

}  // namespace sktune::rpc
