// The sparse matrices that scipy.sparse.save_npz writes.
#pragma once

#include "matrix/input.h"
#include "matrix/io/input_file.h"

namespace sktune::io {

/// Reads the archive from its current member on. BSR and DIA get the entries that SciPy's `tocsr`
/// gives them: every value of a block, and a diagonal's nonzeros.
MatrixInput read_npz(InputFile& file);

}  // namespace sktune::io
