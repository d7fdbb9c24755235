#include "kernels/product/product_problem.h"

#include "kernels/product/multiplier.h"
#include "kernels/test_vectors.h"

namespace sktune::product {
namespace {

/// No row's sum exceeds 1 in size, so one tolerance serves them all.
template <class Real>
ValueArray bounded_values(const Pattern& pattern, Team& team) {
  Buffer<Real> values(pattern.entries());
  team.for_pieces(pattern.rows, 4096, [&](Index first, Index end) {
    for (Index row = first; row < end; ++row) {
      for (Index entry = pattern.row_offsets[row]; entry < pattern.row_offsets[row + 1]; ++entry) {
        values[entry] = scrambled(entry) / static_cast<double>(pattern.row(row).size());
      }
    }
  });
  return values;
}

class ProductTrial : public Trial {
 public:
  ProductTrial(TestVectors& vectors, Multiplier multiplier)
      : vectors_(&vectors), multiplier_(std::move(multiplier)) {}

  bool matches(Location location) override {
    vectors_->poison_result();
    return multiplier_.attempt(vectors_->operands(location), location) &&
           vectors_->result_matches(location);
  }

  void run(Location location) override {
    if (!multiplier_.attempt(vectors_->operands(location), location)) {
      refuse_plan("a trial run failed");
    }
  }

  std::vector<double> trace() override { return {}; }

 private:
  TestVectors* vectors_;
  Multiplier multiplier_;
};

class ProductProblem : public Problem {
 public:
  ProductProblem(Context context, Index columns)
      : context_(std::move(context)),
        columns_(columns),
        values_(with_real(context_.precision,
                          [&]<class Real>(Real) {
                            return std::make_shared<ValueArray>(
                                bounded_values<Real>(*context_.pattern, context_.hardware->team));
                          })),
        vectors_(*context_.hardware, context_.precision,
                 {context_.pattern->columns, context_.pattern->rows, columns}, [&](auto x, auto y) {
                   multiply_by_reference(*context_.pattern, *values_, {1, x, y});
                 }) {}

  [[nodiscard]] std::vector<SearchSpace> spaces() const override {
    return spaces_of(variants_for(context_), context_, columns_);
  }

  [[nodiscard]] Choice in_level_order(Choice choice) const override { return choice; }

  std::unique_ptr<Trial> prepare(const Plan& plan) override {
    return std::make_unique<ProductTrial>(
        vectors_, Multiplier(std::make_shared<MultiplierSchedule>(context_, plan), values_));
  }

  /// The one level's time is the whole run's.
  std::unique_ptr<Trial> prepare_trace(const Choice& /*choice*/, Index /*group_size*/) override {
    return nullptr;
  }

  Crossing measure_crossing() override { return vectors_.measure_crossing(); }

 private:
  Context context_;
  Index columns_;
  std::shared_ptr<const ValueArray> values_;
  TestVectors vectors_;
};

}  // namespace

std::unique_ptr<Problem> make_problem(const Context& context, Index columns) {
  return std::make_unique<ProductProblem>(context, columns);
}

}  // namespace sktune::product
