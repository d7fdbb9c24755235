// cpu.ellpack: ELLPACK-R, a block of rows at a time, so that each of its columns is read in runs.
#include <algorithm>
#include <array>

#include "kernels/product/cpu/team_layout.h"
#include "kernels/product/ellpack.h"

namespace sktune::product {
namespace {

constexpr Index block_rows = 1024;

class EllpackLayout : public TeamLayout {
 public:
  EllpackLayout(const Context& context, const Settings& settings)
      : TeamLayout(context, settings), ellpack_(make_ellpack(context)) {
    keep_sources(std::move(ellpack_.sources));
    for (Index first = 0; first < pattern().rows; first += block_rows) {
      const auto lengths = std::span(ellpack_.lengths).subspan(first, rows_from(first));
      longest_.push_back(std::ranges::max(lengths));
      add_piece(std::ssize(lengths) * (longest_.back() + 1));
    }
  }

 private:
  [[nodiscard]] Index rows_from(Index first) const {
    return std::min(block_rows, pattern().rows - first);
  }

  template <class Real>
  void multiply_block(Index block, const Job<Real> job) const {
    const Index first = block * block_rows;
    const Index rows = rows_from(first);
    const Index* lengths = &ellpack_.lengths[first];
    std::array<Real, block_rows> sums{};
    for (Index rank = 0; rank < longest_[block]; ++rank) {
      const Index* columns = &ellpack_.columns[(rank * ellpack_.stride) + first];
      const Real* values = &job.values[(rank * ellpack_.stride) + first];
      for (Index row = 0; row < rows; ++row) {
        if (rank < lengths[row]) sums[row] += values[row] * job.x[columns[row]];
      }
    }
    for (Index row = 0; row < rows; ++row) job.store(first + row, sums[row]);
  }

  void multiply(Index piece, const AnyJob& any) const override {
    std::visit([&](const auto& job) { multiply_block(piece, job); }, any);
  }

  Ellpack ellpack_;
  std::vector<Index> longest_;
};

SearchSpace space(const Context& context, Index columns) {
  return with_threads({"cpu.ellpack", {}, {Settings()}}, context, columns);
}

std::unique_ptr<Layout> arrange(const Context& context, LevelRange /*levels*/,
                                const Settings& settings) {
  return std::make_unique<EllpackLayout>(context, settings);
}

}  // namespace

extern const Variant cpu_ellpack{"cpu.ellpack", space, arrange};

}  // namespace sktune::product
