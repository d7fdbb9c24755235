#include "server/engine/imported_plan.h"

#include <algorithm>
#include <cmath>

#include "kernels/plan.h"

namespace sktune {
namespace {

constexpr std::size_t max_name_bytes = 1024;
constexpr std::size_t max_plan_bytes = 1024 * max_segments;

void check_times(std::initializer_list<double> times) {
  if (std::ranges::all_of(times, [](double time) { return std::isfinite(time) && time >= 0; })) {
    return;
  }
  refuse_plan("one of its times is negative or not finite");
}

void check_key(const PlanKey& key) {
  const std::string& name = key.fingerprint;
  if (name.size() != 64 || name.find_first_not_of("0123456789abcdef") != std::string::npos) {
    refuse_plan("its fingerprint is not 64 hex digits");
  }
  const Machine& machine = key.machine;
  for (const std::string* text : {&key.operation, &key.options, &key.precision, &key.location,
                                  &machine.cpu, &machine.gpu, &machine.driver}) {
    if (text->size() > max_name_bytes) refuse_plan("a part of its key is too long");
  }
}

}  // namespace

void check_imported(const TuningRecord& record) {
  check_key(record.key);
  if (record.rows < 0 || record.entries < 0) refuse_plan("its size is negative");
  check_times({record.plan_seconds, record.cpu_seconds, record.gpu_seconds.value_or(0),
               record.oracle_seconds, record.tuning_seconds});
  for (const LevelTime& line : record.profile) {
    check_times({line.cpu_seconds, line.gpu_seconds.value_or(0)});
  }
  for (const RaceResult& result : record.race) check_times({result.seconds});
  const std::string_view text = split_payload(record.payload).text;
  if (text.size() > max_plan_bytes) refuse_plan("its text is too long");
  parse_plan(text, record.levels.count);
}

}  // namespace sktune
