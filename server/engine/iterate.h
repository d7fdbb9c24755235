// A whole preconditioned solve: chooses the side for its vectors, and runs it there.
#pragma once

#include "server/engine/chain_handle.h"
#include "server/engine/general_pattern.h"

namespace sktune {

/// `matrix` is square, and `pattern` is its own. The request has an iteration, and arrays that fit.
RunResult iterate(Services& services, const ChainHandle& matrix, GeneralPattern& pattern,
                  const RunRequest& request);

}  // namespace sktune
