// The tuner's results. Their definitions are public, because the C++ client returns them too.
#pragma once

#include "sktune/records.h"  // IWYU pragma: export
