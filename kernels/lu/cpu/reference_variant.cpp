// cpu.reference: plain Gaussian elimination, row by row, which is the specification of the others.
#include "kernels/floating.h"
#include "kernels/lu/variant.h"

namespace sktune::lu {
namespace {

/// Calls `body(column, place)` for a row's entries, from left to right.
template <class Body>
void for_entries(const Factor& factor, Index row, const Body& body) {
  Index entry = factor.pattern->row_offsets[row];
  for (const Index column : factor.pattern->row(row)) body(column, (*factor.places)[entry++]);
}

template <class Real>
void eliminate(const Structure& structure, const Buffer<Real>& inputs, PivotRule rule,
               std::span<Real> panels) {
  std::ranges::fill(panels, 0);
  for (Index tile = 0; tile < std::ssize(structure.tiles); ++tile) {
    for (const Load& load : structure.loads.of(tile)) {
      panels[structure.place_of(structure.tiles[tile], load.target)] = inputs[load.input];
    }
  }
  const auto& [lower, upper] = structure.factors;
  std::vector<Real> dense(structure.size());
  for (Index row = 0; row < structure.size(); ++row) {
    for (const Factor& factor : structure.factors) {
      for_entries(factor, row, [&](Index column, Index place) { dense[column] = panels[place]; });
    }
    for_entries(lower, row, [&](Index pivot, Index place) {
      const Real multiplier = panels[place] = dense[pivot] / panels[structure.pivot_places[pivot]];
      for_entries(structure.factors[upper_side], pivot,
                  [&](Index column, Index from) { dense[column] -= multiplier * panels[from]; });
    });
    dense[row] = rule.applied_to(dense[row]);
    for_entries(upper, row, [&](Index column, Index place) { panels[place] = dense[column]; });
  }
}

class ReferenceLayout : public RefactorLayout {
 public:
  explicit ReferenceLayout(const Context& context) : structure_(context.structure) {}

  void run(const Job& job) const override {
    std::visit(
        [&]<class Real>(const Buffer<Real>& inputs) {
          eliminate(*structure_, inputs, job.rule, as_reals<Real>(job.panels));
        },
        *job.inputs);
  }

 private:
  std::shared_ptr<const Structure> structure_;
};

/// It has no start, so the tuner leaves it out: a large matrix would take minutes.
SearchSpace space(const Context& /*context*/, Index /*columns*/) {
  return {"cpu.reference", {}, {}};
}

std::unique_ptr<Layout> lay_out(const Context& context, LevelRange levels,
                                const Settings& /*settings*/) {
  if (levels != context.all_levels()) refuse_plan("the reference takes all levels or none");
  return std::make_unique<ReferenceLayout>(context);
}

}  // namespace

const Variant cpu_reference{"cpu.reference", space, lay_out};

}  // namespace sktune::lu
