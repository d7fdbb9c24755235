#include "kernels/variant_table.h"

namespace sktune {

void check_settings(const Choice& choice, const std::vector<Parameter>& parameters) {
  const auto is_set = [&](const Parameter& parameter) {
    const auto setting = choice.settings.find(parameter.name);
    return setting != choice.settings.end() &&
           std::ranges::count(parameter.values, setting->second) != 0;
  };
  if (choice.settings.size() != parameters.size() || !std::ranges::all_of(parameters, is_set)) {
    refuse_plan(choice.variant + " doesn't take these settings here");
  }
}

std::vector<int> thread_counts(const Team& team, int least) {
  std::vector<int> counts;
  for (int count = least; count < team.size(); count *= 2) counts.push_back(count);
  counts.push_back(team.size());
  return counts;
}

}  // namespace sktune
