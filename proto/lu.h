// An LU's settings and report, to and from their messages.
#pragma once

#include "sktune/lu.h"
#include "sktune/v1/sktune.pb.h"

namespace sktune::wire {

v1::LuOptions encode(const LuSettings& settings);
/// Throws BAD_OPTION for an unknown ordering.
LuSettings decode(const v1::LuOptions& message);

v1::LuReport encode(const LuReport& report);
LuReport decode(const v1::LuReport& message);

}  // namespace sktune::wire
