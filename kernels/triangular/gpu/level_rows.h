// CSR with the rows in level order.
#pragma once

#include "kernels/triangular/packing.h"

namespace sktune::triangular {

/// A row's entries are in order of their columns' levels. They end with 1/diagonal, whose column
/// is the row's own.
struct LevelRows {
  LevelRows(const Context& context, LevelRange levels);

  Buffer<std::uint32_t> offsets;
  Buffer<Index> columns;
  Buffer<Source> sources;
};

}  // namespace sktune::triangular
