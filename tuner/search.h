// Finds good settings for each variant of one device, running all levels by one choice.
#pragma once

#include <vector>

#include "tuner/timer.h"

namespace sktune {

struct TimedChoice {
  Choice choice;
  double seconds = never;  ///< With the vectors on the choice's own side.
};

/// Every choice that was tried and matched the reference, fastest first. It stops early once the
/// side's part of the timer's budget is spent, though not before each variant has had one try.
/// The GPU's part is the first.
std::vector<TimedChoice> search(Timer& timer, Side side, LevelRange levels);

/// The first of each variant.
std::vector<TimedChoice> best_of_each_variant(const std::vector<TimedChoice>& tried);

}  // namespace sktune
