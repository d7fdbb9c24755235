#include "kernels/product/cpu/team_layout.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "kernels/floating.h"

namespace sktune::product {
namespace {

class TeamStage : public Stage {
 public:
  TeamStage(const TeamLayout& layout, const ValueArray& values, std::optional<ValueArray> packed)
      : layout_(&layout), values_(&values), packed_(std::move(packed)) {}

  [[nodiscard]] bool run(const Operands& operands) const override {
    return layout_->run(packed_ ? *packed_ : *values_, operands);
  }

 private:
  const TeamLayout* layout_;
  const ValueArray* values_;
  std::optional<ValueArray> packed_;
};

}  // namespace

std::unique_ptr<Stage> TeamLayout::bind(const ValueArray& values) const {
  return std::make_unique<TeamStage>(
      *this, values, sources_ ? pack(*sources_, values, context_.hardware->team) : std::nullopt);
}

Index TeamLayout::first_piece(int member) const {
  const std::int64_t work = work_before_.back() * member / threads_;
  return static_cast<Index>(std::ranges::lower_bound(work_before_, work) - work_before_.begin());
}

template <class Real>
bool TeamLayout::run_with(const Buffer<Real>& values, const Operands& operands) const {
  const std::size_t partial_count = long_rows_.empty() ? 0 : long_rows_.back().end_partial;
  std::vector<Real> partials(partial_count * operands.columns);
  const auto job_of = [&](std::int64_t vector) {
    return Job<Real>{values.data(),
                     as_reals<Real>(operands.b).data() + (vector * pattern().columns),
                     as_reals<Real>(operands.x).data() + (vector * pattern().rows),
                     partials.data() + (vector * partial_count),
                     static_cast<Real>(operands.alpha),
                     static_cast<Real>(operands.beta)};
  };
  const auto multiply_pieces = [&](Index first, Index end) {
    for (Index piece = first; piece < end; ++piece) {
      for (Index vector = 0; vector < operands.columns; ++vector) multiply(piece, job_of(vector));
    }
  };

  const auto pieces = static_cast<Index>(work_before_.size() - 1);
  const Index draw = std::max(pieces / (16 * threads_), 1);
  std::atomic<Index> drawn = 0;
  std::atomic<bool> finite = true;
  const auto work = [&](int member) {
    const auto share = [&] {
      if (!draws_pieces_) return multiply_pieces(first_piece(member), first_piece(member + 1));
      for (Index first = drawn.fetch_add(draw); first < pieces; first = drawn.fetch_add(draw)) {
        multiply_pieces(first, std::min(first + draw, pieces));
      }
    };
    if (!stays_finite(share)) finite = false;
  };
  const double products = static_cast<double>(pattern().entries()) * operands.columns;
  context_.hardware->team.run(threads_, products, std::cref(work));

  const auto finish_long_rows = [&] {
    for (Index vector = 0; vector < operands.columns; ++vector) {
      const Job<Real> job = job_of(vector);
      for (const auto& [row, first, end] : long_rows_) {
        job.store(row, std::accumulate(job.partials + first, job.partials + end, Real{0}));
      }
    }
  };
  return finite && (long_rows_.empty() || stays_finite(finish_long_rows));
}

bool TeamLayout::run(const ValueArray& values, const Operands& operands) const {
  return std::visit([&](const auto& reals) { return run_with(reals, operands); }, values);
}

SearchSpace with_threads(SearchSpace space, const Context& context, Index columns) {
  const std::vector<int> counts = thread_counts(context.hardware->team, 1);
  const auto worthwhile =
      std::ranges::lower_bound(counts, std::int64_t{context.pattern->entries()} * columns / 16384);
  space.parameters.push_back({"threads", counts});
  space.starts.front()["threads"] = worthwhile == counts.end() ? counts.back() : *worthwhile;
  return space;
}

}  // namespace sktune::product
