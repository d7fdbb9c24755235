// L and U as triangles by rows, whose values lie in the panels.
#pragma once

#include <memory>

#include "kernels/lu/supernodes.h"

namespace sktune::lu {

struct Factor {
  std::shared_ptr<const Pattern> pattern;
  std::shared_ptr<const Buffer<Index>> places;  ///< Of each entry, in the panels.
};

/// Without its unit diagonal.
Factor lower_factor(const Supernodes& supernodes, Index size);
Factor upper_factor(const Supernodes& supernodes, Index size);
Factor transpose(const Factor& factor);

}  // namespace sktune::lu
