#include "server/engine/shared_pattern.h"

#include <future>
#include <utility>

#include "matrix/fingerprint.h"
#include "tuner/tuner.h"

namespace sktune {

SharedPattern::SharedPattern(Services& services, Pattern pattern, Precision precision,
                             Naming naming)
    : services_(&services),
      pattern_(std::make_shared<Pattern>(std::move(pattern))),
      naming_(std::move(naming)),
      summary_(summary_of(*pattern_, {}, naming_.operation, precision)) {}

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
  return slots_.get(use.transposed ? 1 : 0, use.rhs_count, [&] {
    const std::string options = naming_.options + (use.transposed ? " transposed" : "");
    return PlanSlot::Recipe{way.operation,
                            services_->key_of(summary_, options, naming_.kernel_version),
                            {pattern_->rows, pattern_->entries()},
                            way.resident};
  });
}

}  // namespace sktune
