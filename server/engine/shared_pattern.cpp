#include "server/engine/shared_pattern.h"

#include <fmt/format.h>

#include <future>
#include <utility>

#include "matrix/fingerprint.h"
#include "sktune/error.h"
#include "tuner/tuner.h"

namespace sktune {

SharedPattern::SharedPattern(Services& services, Pattern pattern, Precision precision,
                             Naming naming)
    : services_(&services),
      pattern_(std::make_shared<Pattern>(std::move(pattern))),
      naming_(std::move(naming)),
      summary_{.fingerprint = {},
               .operation = naming_.operation,
               .precision = precision,
               .rows = pattern_->rows,
               .columns = pattern_->columns,
               .entries = pattern_->entries(),
               .levels = {}} {}

void SharedPattern::finish_construction(Part part) {
  summary_.part = part;
  // Each takes about as long as the other, so a pattern that proves to be known has lost little.
  const bool is_large = pattern_->entries() > (1 << 16);
  auto name = std::async(is_large ? std::launch::async : std::launch::deferred,
                         [this] { return fingerprint(*pattern_); });
  directions_[0] = analyse(pattern_, false);
  summary_.fingerprint = name.get();
  summary_.levels = summarize(directions_[0].operation->levels());
}

const SharedPattern::Direction& SharedPattern::direction(bool transposed) {
  if (!transposed) return directions_[0];
  std::call_once(transposed_, [&] {
    auto [pattern, sources] = transpose(*pattern_);
    directions_[1] = analyse(std::make_shared<Pattern>(std::move(pattern)), true);
    directions_[1].sources = std::move(sources);
  });
  return directions_[1];
}

PlanSlot& SharedPattern::slot(const Use& use) {
  const Direction& way = direction(use.transposed);
  const int rhs_class = rhs_class_of(use.rhs_count);
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<PlanSlot>& slot = slots_[{use.transposed, rhs_class}];
  if (!slot) {
    slot = std::make_shared<PlanSlot>(
        *services_, way.operation,
        PlanKey{.fingerprint = summary_.fingerprint,
                .operation = naming_.operation,
                .options = naming_.options + (use.transposed ? " transposed" : ""),
                .precision = std::string(name_of(summary_.precision)),
                .rhs_class = rhs_class,
                .location = std::string(name_of(Location::host)),
                .machine = services_->machine,
                .kernel_version = naming_.kernel_version},
        way.resident);
  }
  return *slot;
}

void check_square(std::int64_t rows, std::int64_t columns, std::string_view purpose) {
  if (rows == columns) return;
  throw Error(
      Code::invalid_argument, "NOT_SQUARE",
      fmt::format("{} needs a square matrix, and this one is {} x {}", purpose, rows, columns));
}

}  // namespace sktune
