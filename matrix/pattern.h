// A matrix's structure in canonical form.
#pragma once

#include <cstdint>
#include <span>

#include "matrix/buffer.h"

namespace sktune {

using Index = std::int32_t;

/// CSR with each row's columns ascending and distinct.
struct Pattern {
  Index rows = 0;
  Index columns = 0;
  Buffer<Index> row_offsets = {0};
  Buffer<Index> column_indices;

  [[nodiscard]] Index entries() const { return row_offsets.back(); }
  [[nodiscard]] std::span<const Index> row(Index row) const {
    return {column_indices.data() + row_offsets[row], column_indices.data() + row_offsets[row + 1]};
  }
  /// The row that holds an entry, by bisection.
  [[nodiscard]] Index row_of(Index entry) const;

  bool operator==(const Pattern&) const = default;
};

struct Transposition {
  Pattern pattern;
  Buffer<Index> sources;  ///< For each entry of the transpose, the entry that it came from.
};

Transposition transpose(const Pattern& pattern);

}  // namespace sktune
