// Which devices an engine uses, and which of them a new handle goes to.
#pragma once

#include <deque>

#include "server/engine/handle_table.h"
#include "server/engine/services.h"

namespace sktune {

/// Never empty: without a device it holds one `Services` that has no GPU.
using Devices = std::deque<Services>;

/// Throws NO_SUCH_DEVICE or NO_GPU.
Devices open_devices(const EngineOptions& options);

/// Its device's index, or `host_memory`.
int memory_of(const Services& services);

/// The one with the fewest handles. But an iteration can stay on a GPU only if its matrix and its
/// preconditioner are both there, so a handle that `iterates` joins its owner's others of that
/// size.
Services& choose_device(Devices& devices, HandleTable& handles, std::string_view owner,
                        bool iterates, std::int64_t columns);

}  // namespace sktune
