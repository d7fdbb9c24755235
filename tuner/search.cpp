#include "tuner/search.h"

#include <algorithm>
#include <ranges>

namespace sktune {
namespace {

/// The part of the budget that both sides may take. The profile and the race share the rest.
constexpr double search_share = 0.7;
/// A step must gain this much, or the climb would wander after noise.
constexpr double least_gain = 1.015;
/// A start that is so many times slower than the best is seldom, or never, worth climbing from.
constexpr double near_enough = 1.8;
constexpr double hopeless = 2.5;

class Search {
 public:
  Search(Timer& timer, Side side, LevelRange levels, double deadline_seconds)
      : timer_(&timer), side_(side), levels_(levels), deadline_seconds_(deadline_seconds) {}

  std::vector<TimedChoice> run() {
    const std::vector<SearchSpace> spaces = timer_->problem().spaces();
    std::vector<Climber> climbers;
    for (std::size_t start = 0; start < most_starts(spaces); ++start) {
      for (const SearchSpace& space : spaces) {
        if (start >= space.starts.size() || (start > 0 && is_late())) continue;
        const Choice choice{space.variant, space.starts[start]};
        if (choice.side() == side_) climbers.push_back({&space, {choice, time(choice, best_)}});
      }
    }
    // Short steps are cheap and find most of the gain. Long ones cross the dips that stop them.
    climb_all(climbers, 1, near_enough, climbers.size());
    climb_all(climbers, 3, near_enough, 1);
    if (timer_->effort() == Effort::patient) climb_all(climbers, 3, hopeless, climbers.size());
    std::erase_if(tried_, [](const TimedChoice& timed) { return timed.seconds == never; });
    std::ranges::stable_sort(tried_, {}, &TimedChoice::seconds);
    return std::move(tried_);
  }

 private:
  struct Climber {
    const SearchSpace* space;
    TimedChoice at;
  };

  static std::size_t most_starts(const std::vector<SearchSpace>& spaces) {
    std::size_t most = 0;
    for (const SearchSpace& space : spaces) most = std::max(most, space.starts.size());
    return most;
  }

  [[nodiscard]] bool is_late() const { return timer_->spent_seconds() > deadline_seconds_; }

  double time(const Choice& choice, double rival_seconds) {
    const auto known = std::ranges::find(tried_, choice, &TimedChoice::choice);
    if (known != tried_.end()) return known->seconds;
    const auto trial = timer_->prepare({{levels_, choice}}, home_of(side_));
    const double seconds = trial ? timer_->seconds(*trial, home_of(side_), rival_seconds) : never;
    tried_.push_back({choice, seconds});
    best_ = std::min(best_, seconds);
    return seconds;
  }

  /// Goes along one axis until `reach` settings in a row have brought no gain.
  bool walk(TimedChoice& at, const Parameter& axis, int direction, int reach) {
    auto place = std::ranges::find(axis.values, at.choice.settings.at(axis.name)) -
                 axis.values.begin() + direction;
    bool moved = false;
    for (int misses = 0;
         misses < reach && place >= 0 && place < std::ssize(axis.values) && !is_late();
         place += direction) {
      Choice next = at.choice;
      next.settings[axis.name] = axis.values[place];
      const double seconds = time(next, at.seconds);
      if (seconds * least_gain < at.seconds) {
        at = {std::move(next), seconds};
        moved = true;
        misses = 0;
      } else {
        misses += seconds > hopeless * at.seconds ? reach : 1;
      }
    }
    return moved;
  }

  void climb(Climber& climber, int reach) {
    for (bool moved = true; moved;) {
      moved = false;
      for (const Parameter& axis : climber.space->parameters) {
        if (!axis.is_searched) continue;
        moved |= walk(climber.at, axis, -1, reach) || walk(climber.at, axis, 1, reach);
      }
    }
  }

  /// The fastest `count` go, unless they lag too far behind the best.
  void climb_all(std::vector<Climber>& climbers, int reach, double greatest_lag,
                 std::size_t count) {
    std::ranges::sort(climbers, {}, [](const Climber& climber) { return climber.at.seconds; });
    for (Climber& climber : climbers | std::views::take(count)) {
      if (climber.at.seconds < greatest_lag * best_) climb(climber, reach);
    }
  }

  Timer* timer_;
  Side side_;
  LevelRange levels_;
  double deadline_seconds_;
  double best_ = never;
  std::vector<TimedChoice> tried_;
};

}  // namespace

std::vector<TimedChoice> search(Timer& timer, Side side, LevelRange levels) {
  const double end_seconds = search_share * timer.budget_seconds();
  return Search(timer, side, levels, side == Side::gpu ? end_seconds / 2 : end_seconds).run();
}

std::vector<TimedChoice> best_of_each_variant(const std::vector<TimedChoice>& tried) {
  std::vector<TimedChoice> best;
  for (const TimedChoice& timed : tried) {
    const auto is_alike = [&](const TimedChoice& other) {
      return other.choice.variant == timed.choice.variant;
    };
    if (std::ranges::none_of(best, is_alike)) best.push_back(timed);
  }
  return best;
}

}  // namespace sktune
