// Every preconditioner is a chain of tuned triangular solves and products: Jacobi multiplies by a
// diagonal matrix, and a permutation by one with a single entry in each row.
#include "server/engine/preconditioner_handle.h"

#include <fmt/format.h>

#include <array>
#include <numeric>
#include <utility>

#include "kernels/product/reference.h"
#include "matrix/fingerprint.h"
#include "server/engine/chain_handle.h"
#include "server/engine/checks.h"
#include "server/engine/general_pattern.h"
#include "server/engine/plan_group.h"
#include "server/engine/triangle.h"
#include "sktune/error.h"

namespace sktune {
namespace {

using Kind = PreconditionerKind;
constexpr std::array<const char*, 4> kind_names{"jacobi", "ic0", "ilu0", "factors"};

/// A caller's own factors, from the top.
struct Block {
  const char* name;
  Part part;
};
constexpr std::array<Block, 4> blocks{
    {{"P", Part::whole}, {"L", Part::lower}, {"U", Part::upper}, {"Q", Part::whole}}};

Pattern identity(Index rows) {
  Pattern pattern{rows, rows, Buffer<Index>(rows + 1), Buffer<Index>(rows)};
  std::iota(pattern.row_offsets.begin(), pattern.row_offsets.end(), 0);
  std::iota(pattern.column_indices.begin(), pattern.column_indices.end(), 0);
  return pattern;
}

/// Calls `body(block, offsets)` with the row offsets of each block that is not the identity.
template <class Body>
void for_each_block(const Pattern& stack, const Body& body) {
  for (std::size_t index = 0; const Block& block : blocks) {
    const auto offsets =
        std::span(stack.row_offsets).subspan(index++ * stack.columns, stack.columns + 1);
    if (block.part == Part::whole && offsets.front() == offsets.back()) continue;
    try {
      body(block, offsets);
    } catch (const Error& error) {
      throw Error(error.code(), error.reason(), fmt::format("in {}, {}", block.name, error.cause()),
                  error.position());
    }
  }
}

Pattern pattern_of_block(const Pattern& stack, std::span<const Index> offsets) {
  const auto columns = stack.column_indices.begin();
  Pattern block{stack.columns,
                stack.columns,
                {offsets.begin(), offsets.end()},
                {columns + offsets.front(), columns + offsets.back()}};
  for (Index& offset : block.row_offsets) offset -= offsets.front();
  return block;
}

void add_factors(Services& services, ChainHandle::Structure& structure,
                 const PreconditionerOptions& options) {
  const Pattern& pattern = *structure.pattern;
  const auto add = [&](Pattern own, Part part, bool unit_diagonal = false) {
    structure.links.push_back({static_cast<int>(structure.factors.size())});
    if (part == Part::whole) {
      structure.factors.push_back(
          share_general(services, std::move(own), {.precision = options.precision}));
      return;
    }
    structure.factors.push_back(share_triangle(
        services, std::move(own),
        {.part = part, .unit_diagonal = unit_diagonal, .precision = options.precision}));
    if (part == Part::lower) structure.summary.levels = structure.factors.back()->summary().levels;
  };

  if (options.kind == Kind::factors) {
    if (pattern.rows != std::ssize(blocks) * pattern.columns) {
      throw Error(Code::invalid_argument, "BAD_SHAPE",
                  fmt::format("P, L, U and Q make a matrix of 4n x n, not {} x {}", pattern.rows,
                              pattern.columns));
    }
    for_each_block(pattern, [&](const Block& block, std::span<const Index> offsets) {
      add(pattern_of_block(pattern, offsets), block.part);
    });
    return;
  }
  check_square(pattern.rows, pattern.columns, "a preconditioner");
  check_diagonal(pattern);
  if (options.kind == Kind::jacobi) return add(identity(pattern.rows), Part::whole);
  add(triangle_of(pattern, Part::lower), Part::lower, options.kind == Kind::ilu0);
  if (options.kind == Kind::ilu0) return add(triangle_of(pattern, Part::upper), Part::upper);
  structure.links.push_back({.factor = 0, .transposed = true});
}

class PreconditionerHandle : public ChainHandle {
 public:
  PreconditionerHandle(Services& services, Structure structure, Kind kind)
      : ChainHandle(services, std::move(structure)), kind_(kind) {}

  RunResult run(const RunRequest& request) override {
    check_request(summary(), request, Takes::nothing_more);
    if (request.measure_error || request.verify) {
      throw Error(Code::invalid_argument, "BAD_OPTION", "a preconditioner has no error to measure");
    }
    const Chain steps = chain(request.use.transposed);
    Buffer<std::byte> between(steps.steps.size() > 1 ? request.x.size() : 0);
    std::vector<PlanRun> runs;
    for (const auto& [factor, transposed] : steps.steps) {
      runs.emplace_back(factor->bind({transposed, request.use.rhs_count}, Runs::perhaps_once),
                        request.use.rhs_count);
    }
    std::span<const std::byte> from = request.b;
    RunResult result;
    const auto admission = services().pacer.admit_solve();
    for (std::size_t left = runs.size(); const PlanRun& run : runs) {
      const std::span<std::byte> to = --left % 2 == 0 ? request.x : std::span(between);
      run.run(std::exchange(from, to), to);
      result.run_seconds += run.first_run_seconds();
    }
    result.plan = conclude_all(runs);
    return result;
  }

 private:
  [[nodiscard]] IncompleteFactors factor(ValueArray values) const override {
    if (kind_ == Kind::factors) return split(values);
    const Pattern& pattern = *structure().pattern;
    const auto own = [&](int index) -> const Pattern& {
      return *structure().factors[index]->pattern();
    };
    product::check_values(pattern, values, services().hardware.team);
    if (kind_ == Kind::jacobi) return jacobi(pattern, values);
    if (kind_ == Kind::ic0) return incomplete_cholesky(pattern, own(0), values);
    return incomplete_lu(pattern, own(0), own(1), values);
  }

  [[nodiscard]] IncompleteFactors split(const ValueArray& values) const {
    IncompleteFactors own;
    for_each_block(*structure().pattern, [&](const Block&, std::span<const Index> offsets) {
      const auto part = [&]<class Real>(const Buffer<Real>& reals) -> ValueArray {
        return Buffer<Real>(reals.begin() + offsets.front(), reals.begin() + offsets.back());
      };
      own.factors.push_back(std::visit(part, values));
      structure().factors[own.factors.size() - 1]->check_values(own.factors.back());
    });
    return own;
  }

  Kind kind_;
};

}  // namespace

std::shared_ptr<Handle> make_handle(Services& services, MatrixInput matrix,
                                    const PreconditionerOptions& options) {
  const Part taken = options.kind == Kind::ic0 ? Part::lower : Part::whole;
  auto [pattern, order] = canonicalize(matrix, taken);
  ChainHandle::Structure structure{
      .summary = summary_of(pattern, fingerprint(pattern),
                            kind_names.at(static_cast<int>(options.kind)), options.precision),
      .pattern = std::make_shared<Pattern>(std::move(pattern)),
      .order = std::move(order),
      .taken = taken,
      .keep_plan = options.keep_plan};
  if (options.kind == Kind::factors) structure.summary.rows = structure.summary.columns;
  add_factors(services, structure, options);
  auto handle =
      std::make_shared<PreconditionerHandle>(services, std::move(structure), options.kind);
  if (matrix.values) handle->update_values(std::move(*matrix.values));
  return handle;
}

}  // namespace sktune
