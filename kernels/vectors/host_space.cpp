// A pass goes block by block, and does all its work on a block while that is in the cache. Sums are
// added up by block too, so their bits don't depend on the number of threads.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "kernels/vectors/space.h"
#include "sktune/error.h"

namespace sktune::vectors {
namespace {

constexpr Index block_rows = 512;
constexpr Index least_member_rows = 8192;

/// An update with its numbers filled in.
template <class Real>
struct Sweep {
  void run(Index first, Index end) const {
    const auto [u, v, w] = sources;
    const auto [a, b, c] = factors;
    const auto assign = [&, to = target](const auto& value) {
#pragma omp simd simdlen(8)
      for (Index row = first; row < end; ++row) to[row] = value(row);
    };
    if (count == 0) assign([](Index) { return Real{0}; });
    if (count == 1) assign([=](Index row) { return a * u[row]; });
    if (count == 2) assign([=](Index row) { return (a * u[row]) + (b * v[row]); });
    if (count == 3) assign([=](Index row) { return (a * u[row]) + (b * v[row]) + (c * w[row]); });
  }

  Real* target = nullptr;
  int count = 0;
  std::array<const Real*, 3> sources{};
  std::array<Real, 3> factors{};
};

template <class Real>
Real dot_of(const Real* left, const Real* right, Index count) {
  constexpr Index lanes = 64 / sizeof(Real);
  std::array<Real, lanes> sums{};
  Index row = 0;
  for (; row + lanes <= count; row += lanes) {
#pragma GCC unroll 16
    for (Index lane = 0; lane < lanes; ++lane) sums[lane] += left[row + lane] * right[row + lane];
  }
  Real sum = 0;
  for (; row < count; ++row) sum += left[row] * right[row];
#pragma GCC unroll 16
  for (const Real lane : sums) sum += lane;
  return sum;
}

template <class Real>
class HostSpace : public Space {
 public:
  HostSpace(Team& team, Dimensions dimensions, std::vector<const Runner*> maps)
      : team_(&team),
        rows_(dimensions.rows),
        blocks_(((rows_ - 1) / block_rows) + 1),
        members_(std::clamp(rows_ / least_member_rows, 1, team.size())),
        maps_(std::move(maps)),
        scalars_(dimensions.scalars, 0),
        partials_(2 * blocks_) {
    scalars_[one.index] = 1;
  }

  Vector add_vector() override {
    vectors_.emplace_back(rows_);
    return {static_cast<int>(vectors_.size()) - 1};
  }

  void load(Vector vector, std::span<const std::byte> elements) override {
    copy(reinterpret_cast<const Real*>(elements.data()), data(vector));
  }
  void store(Vector vector, std::span<std::byte> elements) override {
    copy(data(vector), reinterpret_cast<Real*>(elements.data()));
  }

  void set(Scalar first, const std::vector<double>& values) override {
    std::ranges::copy(values, &scalars_[first.index]);
  }
  std::vector<double> get(Scalar first, int count) override {
    return {scalars_.begin() + first.index, scalars_.begin() + first.index + count};
  }

  void pass(std::initializer_list<Update> updates, std::initializer_list<Sum> sums) override {
    std::array<Sweep<Real>, 2> sweeps;
    std::ranges::transform(updates, sweeps.begin(), [&](const Update& each) { return fill(each); });
    if (is_stopped()) return;
    for_each_block([&](Index block, Index first, Index end) {
      for (const auto& sweep : std::span(sweeps).first(updates.size())) sweep.run(first, end);
      for (Index place = block; const Sum& sum : sums) {
        partials_[place] = dot_of(data(sum.left) + first, data(sum.right) + first, end - first);
        place += blocks_;
      }
    });
    for (auto partial = partials_.begin(); const Sum& sum : sums) {
      const double total = std::accumulate(partial, partial + blocks_, 0.0);
      const Real result = sum.reduction == Reduction::dot ? total : std::sqrt(total);
      scalars_[sum.target.index] = result;
      const bool goes_on = result > scalars_[threshold.index] && std::isfinite(result);
      if (sum.reduction == Reduction::watched_norm && !goes_on) stop();
      partial += blocks_;
    }
  }

  void apply(int map, Vector from, Vector to) override {
    if (is_stopped()) return;
    try {
      maps_[map]->run(std::as_bytes(std::span(vectors_[from.index])),
                      std::as_writable_bytes(std::span(vectors_[to.index])));
    } catch (const Error& error) {
      // An iteration that blows up has broken down, and finds that out from its next sum.
      if (error.reason() != "OVERFLOW") throw;
      std::ranges::fill(vectors_[to.index], std::numeric_limits<Real>::quiet_NaN());
    }
  }

 private:
  [[nodiscard]] Real* data(Vector vector) { return vectors_[vector.index].data(); }
  [[nodiscard]] bool is_stopped() const { return scalars_[stopped.index] != 0; }
  void stop() { scalars_[stopped.index] = 1; }

  [[nodiscard]] Real value_of(Ratio ratio) const {
    const Real above = scalars_[ratio.above.index];
    return above == 0 ? 0 : above / scalars_[ratio.below.index];
  }

  Sweep<Real> fill(const Update& update) {
    Sweep<Real> sweep{.target = data(update.target), .count = update.value.count};
    for (int rank = 0; rank < sweep.count; ++rank) {
      const auto& [vector, ratios, is_negated] = update.value.terms[rank];
      sweep.sources[rank] = data(vector);
      sweep.factors[rank] = value_of(ratios[0]) * value_of(ratios[1]) * (is_negated ? -1 : 1);
      if (!std::isfinite(sweep.factors[rank])) stop();
    }
    return sweep;
  }

  /// A member always gets the same rows, so that they stay in its cache from pass to pass.
  template <class Body>
  void for_each_block(const Body& body) {
    const auto work = [&](int member) {
      const Index end = blocks_ * (member + 1) / members_;
      for (Index block = blocks_ * member / members_; block < end; ++block) {
        body(block, block * block_rows, std::min((block + 1) * block_rows, rows_));
      }
    };
    team_->run(members_, rows_, std::cref(work));
  }

  void copy(const Real* from, Real* to) {
    for_each_block(
        [&](Index, Index first, Index end) { std::copy(from + first, from + end, to + first); });
  }

  Team* team_;
  Index rows_;
  Index blocks_;
  int members_;
  std::vector<const Runner*> maps_;
  std::vector<Buffer<Real>> vectors_;
  std::vector<Real> scalars_;
  std::vector<Real> partials_;
};

}  // namespace

std::unique_ptr<Space> make_host_space(Team& team, Dimensions dimensions,
                                       std::vector<const Runner*> maps) {
  return with_real(dimensions.precision, [&]<class Real>(Real) -> std::unique_ptr<Space> {
    return std::make_unique<HostSpace<Real>>(team, dimensions, std::move(maps));
  });
}

}  // namespace sktune::vectors
