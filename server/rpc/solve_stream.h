// The `Solve` method: vectors that travel through gRPC.
#pragma once

#include "proto/stream.h"
#include "server/rpc/stripe_table.h"

namespace sktune::rpc {

/// Answers requests in order until the client ends the stream. gRPC's own threads receive the next
/// request and finish sending the last reply while this one solves.
void serve_solves(Caller& caller, StripeTable& stripes, wire::Stream& stream);

}  // namespace sktune::rpc
