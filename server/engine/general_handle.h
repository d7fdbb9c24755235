// A client's general matrix, which multiplies and iterates.
#pragma once

#include <memory>

#include "server/engine/services.h"

namespace sktune {

std::shared_ptr<Handle> make_handle(Services& services, MatrixInput matrix,
                                    const GeneralOptions& options);

}  // namespace sktune
