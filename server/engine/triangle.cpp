#include "server/engine/triangle.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "matrix/fingerprint.h"
#include "sktune/error.h"
#include "tuner/tuner.h"

namespace sktune {
namespace {

/// The first entry that lies outside a triangle.
std::optional<Position> stray_entry(const Pattern& pattern, Part part) {
  for (Index row = 0; row < pattern.rows; ++row) {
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
  if (pattern.rows != pattern.columns) {
    throw Error(Code::invalid_argument, "NOT_SQUARE",
                fmt::format("a triangular solve needs a square matrix, and this one is {} x {}",
                            pattern.rows, pattern.columns));
  }
  const Part tried = asked == Part::whole ? Part::lower : asked;
  const std::optional<Position> stray = stray_entry(pattern, tried);
  if (!stray) return tried;
  if (asked == Part::whole && !stray_entry(pattern, Part::upper)) return Part::upper;
  const char* cause = "the matrix has entries on both sides of its diagonal, this one among them";
  if (asked == Part::lower) cause = "the entry is above the diagonal of a lower triangular matrix";
  if (asked == Part::upper) cause = "the entry is below the diagonal of an upper triangular matrix";
  throw Error(Code::invalid_argument, "NOT_TRIANGULAR",
              fmt::format("{}; to ignore one side, ask to take the other triangle", cause), *stray);
}

}  // namespace

Triangle::Triangle(Services& services, Pattern pattern, std::string fingerprint,
                   const TriangleOptions& options)
    : services_(&services),
      pattern_(std::make_shared<Pattern>(std::move(pattern))),
      unit_diagonal_(options.unit_diagonal),
      summary_{.fingerprint = std::move(fingerprint),
               .operation = "triangular",
               .precision = options.precision,
               .part = options.part,
               .rows = pattern_->rows,
               .columns = pattern_->columns,
               .entries = pattern_->entries(),
               .levels = {}} {
  directions_[0] = analyse(pattern_, false);
  summary_.levels = summarize(directions_[0].operation->levels());
}

Triangle::Direction Triangle::analyse(std::shared_ptr<const Pattern> pattern,
                                      bool transposed) const {
  const bool backward = (summary_.part == Part::upper) != transposed;
  auto sweep = std::make_shared<triangular::Sweep>(std::move(pattern), backward, unit_diagonal_);
  return {std::make_shared<triangular::SolveOperation>(
              triangular::Context{std::move(sweep), summary_.precision, &services_->hardware}),
          {}};
}

const Triangle::Direction& Triangle::direction(bool transposed) {
  if (!transposed) return directions_[0];
  std::call_once(transposed_, [&] {
    auto [pattern, sources] = transpose(*pattern_);
    directions_[1] = analyse(std::make_shared<Pattern>(std::move(pattern)), true);
    directions_[1].sources = std::move(sources);
  });
  return directions_[1];
}

PlanSlot& Triangle::slot(const Use& use) {
  const auto& operation = direction(use.transposed).operation;
  const int rhs_class = rhs_class_of(use.rhs_count);
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<PlanSlot>& slot = slots_[{use.transposed, rhs_class}];
  if (!slot) {
    // A unit diagonal runs the same programs, with ones for reciprocals, so it shares the plan.
    slot = std::make_shared<PlanSlot>(
        *services_, operation,
        PlanKey{.fingerprint = summary_.fingerprint,
                .operation = summary_.operation,
                .options = fmt::format("{}{}", summary_.part == Part::lower ? "lower" : "upper",
                                       use.transposed ? " transposed" : ""),
                .precision = std::string(name_of(summary_.precision)),
                .rhs_class = rhs_class,
                .location = std::string(name_of(Location::host)),
                .machine = services_->machine,
                .kernel_version = triangular::kernel_version});
  }
  return *slot;
}

std::shared_ptr<Triangle> TriangleCache::get(Pattern pattern, TriangleOptions options) {
  options.part = checked_part(pattern, options.part);
  const std::string name = fingerprint(pattern);
  const std::tuple key(name, options.part, options.unit_diagonal, options.precision);
  std::unique_lock lock(mutex_);
  std::erase_if(triangles_, [](const auto& item) { return item.second.expired(); });
  if (auto known = triangles_[key].lock()) return known;

  lock.unlock();  // Analysis takes a while, and other uploads need not wait for it.
  auto made = std::make_shared<Triangle>(*services_, std::move(pattern), name, options);
  lock.lock();
  if (auto known = triangles_[key].lock()) return known;
  triangles_[key] = made;
  return made;
}

}  // namespace sktune
