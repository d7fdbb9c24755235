// The engine's results as messages.
#pragma once

#include <optional>
#include <string>

#include "server/rpc/traffic.h"
#include "sktune/error.h"
#include "sktune/v1/sktune.pb.h"

namespace sktune::rpc {

v1::UploadReply encode(const std::string& handle, const MatrixSummary& summary);
v1::SolveReply encode(const RunResult& result);
v1::PlanReport encode(const PlanReport& report);
v1::ListDevicesReply describe_hardware(const Engine& engine);

/// The exception being handled, as the answer to one request of a stream that goes on.
v1::SolveReply current_failure(const Caller& caller);

}  // namespace sktune::rpc
