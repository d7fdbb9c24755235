#include "tuner/race.h"

#include <algorithm>

#include "tuner/path.h"

namespace sktune {
namespace {

/// A choice this close to its side's best may owe its place to noise.
constexpr double close_behind = 1.12;
constexpr std::size_t most_choices = 3;
/// Only so many plans keep their memory for the final rounds, at each location.
constexpr std::size_t most_finalists = 3;
constexpr int least_final_rounds = 4;
constexpr int most_final_rounds = 16;
/// Quick plans get further rounds for so long, since a neighbour's load comes and goes in less.
constexpr double final_seconds = 0.15;

/// The plans to try, the most important first.
class Field {
 public:
  Field(const std::vector<SearchSpace>& spaces, const Profile& profile,
        const std::vector<TimedChoice>& tried, const Plan& estimate,
        const std::vector<Standings>& races, Effort effort) {
    const LevelRange levels{0, profile.groups.back().levels.end};
    const auto add_choices = [&](std::size_t count) {
      for (const Side side : {Side::cpu, Side::gpu}) {
        std::vector<TimedChoice> own = tried;
        std::erase_if(own, [&](const TimedChoice& timed) { return timed.choice.side() != side; });
        for (std::size_t rank = 0; rank < std::min(count, own.size()); ++rank) {
          if (own[rank].seconds <= close_behind * own[0].seconds) add({{levels, own[rank].choice}});
        }
      }
    };
    const auto add_paths = [&](const auto& find_path) {
      for (const auto choice : {&Lane::choice, &Lane::fastest}) {
        for (const Standings& each : races) add(plan_of(profile, find_path(each.location), choice));
      }
    };

    add_choices(1);
    add(estimate);
    add(plan_of(profile, cheapest_single_handover(profile, Location::host, Side::gpu),
                &Lane::fastest));
    essential_ = plans_.size();
    const auto on_gpu = std::ranges::find(
        tried, Side::gpu, [](const TimedChoice& timed) { return timed.choice.side(); });
    if (on_gpu != tried.end()) add_raced_settings(spaces, {levels, on_gpu->choice});
    // Overlapping the copies gains most on the very matrices whose search takes all the time.
    if (effort != Effort::quick) essential_ = plans_.size();
    add_paths([&](Location location) { return cheapest_path(profile, {location}); });
    for (const Side side : {Side::gpu, Side::cpu}) {
      add_paths([&](Location) { return cheapest_path(profile, {home_of(side), side}); });
    }
    add_choices(most_choices);
    add_paths([&](Location location) { return cheapest_path(profile, {location, {}, 8}); });
    for (const Side side : {Side::gpu, Side::cpu}) {
      add_paths(
          [&](Location location) { return cheapest_single_handover(profile, location, side); });
    }
  }

  [[nodiscard]] const std::vector<Plan>& plans() const { return plans_; }
  /// So many of the first are run however late it is.
  [[nodiscard]] std::size_t essential() const { return essential_; }

 private:
  void add(Plan plan) {
    if (!plan.empty() && std::ranges::count(plans_, plan) == 0) plans_.push_back(std::move(plan));
  }

  void add_raced_settings(const std::vector<SearchSpace>& spaces, const Segment& whole) {
    const auto space = std::ranges::find(spaces, whole.choice.variant, &SearchSpace::variant);
    for (const Parameter& parameter : space->parameters) {
      if (!parameter.is_raced) continue;
      for (const int value : parameter.values) {
        Segment changed = whole;
        changed.choice.settings[parameter.name] = value;
        add({changed});
      }
    }
  }

  std::vector<Plan> plans_;
  std::size_t essential_ = 0;
};

struct Entrant {
  Plan plan;
  std::vector<double> rounds;
  std::shared_ptr<Trial> trial;  ///< Null once it is out of the running.

  /// The lower quartile, since whatever else runs on the machine can only add time.
  [[nodiscard]] double seconds() const {
    std::vector<double> sorted = rounds;
    std::ranges::sort(sorted);
    return sorted[sorted.size() / 4];
  }
};

void rank(std::vector<Entrant>& entrants) {
  std::ranges::stable_sort(entrants, {}, &Entrant::seconds);
  for (std::size_t place = 0; place < entrants.size(); ++place) {
    if (place >= most_finalists || entrants[place].seconds() > 1.3 * entrants[0].seconds()) {
      entrants[place].trial.reset();
    }
  }
}

/// Takes the finalists in turn, so that a passing disturbance can't decide the race.
void run_final(Timer& timer, std::vector<Entrant>& entrants, Location location) {
  const double end_seconds = timer.spent_seconds() + final_seconds;
  for (int round = 0; round < most_final_rounds; ++round) {
    if (timer.spent_seconds() > 1.2 * timer.budget_seconds()) break;
    if (round >= least_final_rounds &&
        (timer.effort() == Effort::quick || timer.spent_seconds() > end_seconds))
      break;
    for (Entrant& entrant : entrants) {
      if (entrant.trial) entrant.rounds.push_back(timer.seconds(*entrant.trial, location));
    }
  }
  rank(entrants);
}

}  // namespace

std::string_view devices_of(const Plan& plan) {
  const Side first = plan.front().choice.side();
  const bool is_pure = std::ranges::all_of(
      plan, [&](const Segment& segment) { return segment.choice.side() == first; });
  return is_pure ? name_of(first) : "mixed";
}

std::vector<Standings> race(Timer& timer, const Profile& profile,
                            const std::vector<TimedChoice>& tried, const Plan& estimate) {
  std::vector<Standings> races{{Location::host, {}}};
  if (std::ranges::any_of(tried,
                          [](const auto& timed) { return timed.choice.side() == Side::gpu; })) {
    races.push_back({Location::device, {}});
  }

  const Field field(timer.problem().spaces(), profile, tried, estimate, races, timer.effort());
  std::vector<std::vector<Entrant>> entrants(races.size());
  for (std::size_t index = 0; index < field.plans().size(); ++index) {
    if (index >= field.essential() && timer.spent_seconds() > timer.budget_seconds()) break;
    const Plan& plan = field.plans()[index];
    const std::shared_ptr<Trial> trial = timer.prepare(plan, Location::host);
    for (std::size_t race = 0; trial && race < races.size(); ++race) {
      const Location location = races[race].location;
      if (location != Location::host && !timer.matches(*trial, location)) continue;
      const double seconds = timer.seconds(*trial, location);
      if (seconds != never) entrants[race].push_back({plan, {seconds}, trial});
      rank(entrants[race]);
    }
  }

  for (std::size_t race = 0; race < races.size(); ++race) {
    run_final(timer, entrants[race], races[race].location);
    for (const Entrant& entrant : entrants[race]) {
      races[race].plans.push_back({entrant.plan, entrant.seconds()});
    }
  }
  std::erase_if(races, [](const Standings& standings) { return standings.plans.empty(); });
  return races;
}

}  // namespace sktune
