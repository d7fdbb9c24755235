// What the CPU variants share: a matrix in pieces, which the team's members divide between them.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "kernels/packing.h"
#include "kernels/product/tiles.h"
#include "kernels/product/variant.h"

namespace sktune::product {

/// About so many entries make a piece. It stays in the cache while one vector follows another.
inline constexpr Index piece_entries = 4096;

/// One vector's product.
template <class Real>
struct Job {
  const Real* values;
  const Real* x;
  Real* y;
  Real* partials;
  Real alpha;
  Real beta;

  void store(Index row, Real sum) const {
    y[row] = beta == 0 ? alpha * sum : (alpha * sum) + (beta * y[row]);
  }
};
using AnyJob = std::variant<Job<float>, Job<double>>;

class TeamLayout : public Layout {
 public:
  [[nodiscard]] std::unique_ptr<Stage> bind(const ValueArray& values) const final;
  [[nodiscard]] bool run(const ValueArray& values, const Operands& operands) const;

 protected:
  TeamLayout(Context context, const Settings& settings)
      : context_(std::move(context)), threads_(settings.at("threads")) {}

  virtual void multiply(Index piece, const AnyJob& job) const = 0;

  [[nodiscard]] const Pattern& pattern() const { return *context_.pattern; }
  void add_piece(std::int64_t work) { work_before_.push_back(work_before_.back() + work); }
  /// Without these, the values are used as they are.
  void keep_sources(Buffer<Source> sources) { sources_ = std::move(sources); }
  /// Also has the members draw pieces as they go: on a skewed matrix equal work takes unequal time.
  void balance(Buffer<LongRow> long_rows) {
    long_rows_ = std::move(long_rows);
    draws_pieces_ = true;
  }

 private:
  template <class Real>
  bool run_with(const Buffer<Real>& values, const Operands& operands) const;
  /// Where a member's share of the pieces begins.
  [[nodiscard]] Index first_piece(int member) const;

  Context context_;
  int threads_;
  bool draws_pieces_ = false;
  std::vector<std::int64_t> work_before_{0};
  std::optional<Buffer<Source>> sources_;
  Buffer<LongRow> long_rows_;
};

/// Adds the number of threads to a variant's own parameters and start.
SearchSpace with_threads(SearchSpace space, const Context& context, Index columns);

}  // namespace sktune::product
