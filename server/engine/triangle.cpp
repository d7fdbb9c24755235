#include "server/engine/triangle.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "kernels/triangular/reference.h"
#include "kernels/triangular/solve_operation.h"
#include "matrix/pieces.h"
#include "server/engine/checks.h"
#include "sktune/error.h"

namespace sktune {
namespace {

/// The first entry of some rows that lies outside a triangle.
std::optional<Position> stray_entry(const Pattern& pattern, Part part, std::int64_t first,
                                    std::int64_t end) {
  for (auto row = static_cast<Index>(first); row < end; ++row) {
    const std::span columns = pattern.row(row);
    if (columns.empty()) continue;
    if (part == Part::upper && columns.front() < row) return Position{row, columns.front()};
    if (part == Part::lower && columns.back() > row) {
      return Position{row, *std::ranges::upper_bound(columns, row)};
    }
  }
  return std::nullopt;
}

Part checked_part(const Pattern& pattern, Part asked) {
  check_square(pattern.rows, pattern.columns, "a triangular solve");
  const Part tried = asked == Part::whole ? Part::lower : asked;
  const auto is = [&](Part part) {
    return holds_in_pieces(pattern.rows, pattern.entries(),
                           [&](std::int64_t first, std::int64_t end) {
                             return !stray_entry(pattern, part, first, end);
                           });
  };
  if (is(tried)) return tried;
  if (asked == Part::whole && is(Part::upper)) return Part::upper;
  const char* cause = "the matrix has entries on both sides of its diagonal, this one among them";
  if (asked == Part::lower) cause = "the entry is above the diagonal of a lower triangular matrix";
  if (asked == Part::upper) cause = "the entry is below the diagonal of an upper triangular matrix";
  throw Error(Code::invalid_argument, "NOT_TRIANGULAR",
              fmt::format("{}; to ignore one side, ask to take the other triangle", cause),
              stray_entry(pattern, tried, 0, pattern.rows).value());
}

}  // namespace

// A unit diagonal runs the same programs, with ones for reciprocals, so it shares the plans.
Triangle::Triangle(Services& services, Pattern pattern, const TriangleOptions& options)
    : SharedPattern(services, std::move(pattern), options.precision,
                    {"triangular", options.part == Part::lower ? "lower" : "upper",
                     triangular::kernel_version}),
      unit_diagonal_(options.unit_diagonal) {
  finish_construction(options.part);
}

Triangle::Direction Triangle::analyse(std::shared_ptr<const Pattern> pattern,
                                      bool transposed) const {
  const bool backward = (summary().part == Part::upper) != transposed;
  const triangular::Context context{
      std::make_shared<triangular::Sweep>(std::move(pattern), backward, unit_diagonal_),
      summary().precision, &hardware()};
  ResidentWay resident{{}, [context](const Segment& segment) { return lay_out(context, segment); }};
  for (const SearchSpace& space : spaces_of(variants_for(context), context, 1)) {
    if (resident.likeliest || space.starts.empty() || !space.variant.starts_with("gpu.")) continue;
    resident.likeliest = {space.variant, space.starts.front()};
  }
  return {std::make_shared<triangular::SolveOperation>(context), std::move(resident)};
}

const triangular::Sweep& Triangle::sweep(bool transposed) {
  return static_cast<const triangular::SolveOperation&>(*direction(transposed).operation).sweep();
}

void Triangle::check_values(const ValueArray& values) {
  triangular::check_values(sweep(false), values, hardware().team);
}

std::shared_ptr<Triangle> share_triangle(Services& services, Pattern pattern,
                                         TriangleOptions options) {
  options.part = checked_part(pattern, options.part);
  auto made = std::make_shared<Triangle>(services, std::move(pattern), options);
  return services.patterns.get(
      fmt::format("triangle {} {} {} {}", made->summary().fingerprint, options.part == Part::lower,
                  options.unit_diagonal, name_of(options.precision)),
      [&] { return made; });
}

}  // namespace sktune
