// A caller's factors and permutations as the one matrix that the protocol takes.
#pragma once

#include <cstdint>
#include <vector>

#include "sktune/types.h"

namespace sktune::client {

class StackedFactors {
 public:
  /// Refuses what would put an entry into the wrong block. The server checks the rest.
  explicit StackedFactors(const Factors& factors);

  [[nodiscard]] MatrixView view() const;

 private:
  enum Block : std::uint8_t { p, l, u, q, blocks };

  void add(Block block, std::int64_t row, std::int64_t column);
  void add_factor(Block block, const MatrixView& factor);
  void add_permutation(Block block, std::span<const std::int32_t> places);

  std::int64_t size_;
  std::vector<std::int64_t> rows_;
  std::vector<std::int64_t> columns_;
  std::vector<double> values_;
};

}  // namespace sktune::client
