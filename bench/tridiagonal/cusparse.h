// cuSPARSE's tridiagonal solvers, with everything resident and their work space made beforehand.
#pragma once

#include <cstdint>

#include "kernels/tridiagonal/batch.h"

namespace sktune::bench {

enum class Routine : std::uint8_t { gtsv2, gtsv2_nopivot, strided_batch, interleaved_thomas };

/// The median of `runs`, each with its launch and wait. `x` gets the last answer.
double cusparse_seconds(Routine routine, const tridiagonal::Shape& shape,
                        const Buffer<double>& values, const Buffer<double>& b, Buffer<double>& x,
                        int runs);

/// Read plus written.
double device_copy_bytes_per_second();

}  // namespace sktune::bench
