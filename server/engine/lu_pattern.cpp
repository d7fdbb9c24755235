#include "server/engine/lu_pattern.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <utility>

#include "kernels/lu/matching.h"
#include "kernels/lu/pivot_search.h"
#include "kernels/packing.h"
#include "kernels/stopwatch.h"
#include "matrix/fingerprint.h"
#include "server/engine/activity.h"
#include "server/engine/checks.h"

namespace sktune {
namespace {

bool has_own_pivots(const LuSettings& settings) {
  return !settings.row_order.empty() || !settings.column_order.empty();
}

void check_settings(const LuSettings& settings) {
  const auto check = [](bool holds, std::string_view rule, double value) {
    if (holds) return;
    throw Error(Code::invalid_argument, "BAD_OPTION", fmt::format("{}, not {}", rule, value));
  };
  const auto is_share = [](double value) { return value >= 0 && value <= 1; };
  const double tolerance = settings.zero_pivot_tolerance;
  const double boost = settings.pivot_boost;
  check(is_share(settings.pivot_threshold) && settings.pivot_threshold > 0,
        "the pivot threshold is above 0 and at most 1", settings.pivot_threshold);
  check(is_share(tolerance), "the zero-pivot tolerance is from 0 to 1", tolerance);
  check(boost == 0 || (is_share(boost) && boost > tolerance),
        "the pivot boost is 0, or above the zero-pivot tolerance and at most 1", boost);
  check(settings.memory_budget_bytes >= 0, "the memory budget is 0 or more bytes",
        static_cast<double>(settings.memory_budget_bytes));
  if (settings.ordering == Ordering::given && !has_own_pivots(settings)) {
    throw Error(Code::invalid_argument, "BAD_OPTION", "the ordering is given, but no orders are");
  }
}

double budget_bytes(const LuSettings& settings, std::int64_t most) {
  const std::int64_t asked = settings.memory_budget_bytes;
  return static_cast<double>(asked == 0 ? most : std::min(asked, most));
}

}  // namespace

LuPattern::LuPattern(Services& services, Pattern pattern, PlanKey key, LuOptions options)
    : services_(&services),
      pattern_(std::make_shared<Pattern>(std::move(pattern))),
      key_(std::move(key)),
      options_(std::move(options)),
      budget_{budget_bytes(options_.settings, services.commons->host_memory_bytes),
              options_.precision},
      bounds_{lu::backward_error_bound(*pattern_, options_.precision)} {}

void LuPattern::transpose_once() {
  std::call_once(is_transposed_, [&] {
    auto [pattern, sources] = transpose(*pattern_);
    bounds_[1] = lu::backward_error_bound(pattern, options_.precision);
    transposed_ = std::make_shared<Pattern>(std::move(pattern));
    transposed_sources_ = std::move(sources);
  });
}

// A small matrix stays in one core's cache from pass to pass, and sharing it costs more than it
// saves.
Team& LuPattern::team() {
  const Index least_shared_entries = is_serial_ ? 150'000 : 50'000;
  return pattern_->entries() < least_shared_entries ? alone_ : services_->hardware.team;
}

double LuPattern::bound(bool transposed) {
  if (transposed) transpose_once();
  return bounds_.at(transposed ? 1 : 0);
}

lu::ScaledMatrix LuPattern::transposed(const ValueArray& values) {
  transpose_once();
  return {transposed_, gather(values, transposed_sources_, team()), team()};
}

std::optional<ChosenPivots> LuPattern::stored_pivots() const {
  try {
    const auto record = services_->database.find(key_, Detail::summary);
    if (record)
      return ChosenPivots::parse(split_payload(record->payload).attachment, pattern_->rows);
  } catch (const Error& error) {
    spdlog::warn("The stored pivots of {} are left unused: {}", key_.fingerprint, error.what());
  }
  return std::nullopt;
}

std::shared_ptr<LuPlans> LuPattern::plans_for(const ChosenPivots& chosen) {
  auto plans = latest_.lock();
  if (!plans || plans->structure().pivots != chosen.pivots) {
    latest_ = plans = std::make_shared<LuPlans>(*services_, key_, pattern_, chosen, budget_);
  }
  return plans;
}

LuPattern::Pivoting LuPattern::known_pivots() {
  const LuSettings& settings = options_.settings;
  const auto lock = lock_or_stop(mutex_, stop_if_abandoned);
  const Stopwatch stopwatch;
  Pivoting result{latest_.lock(), PivotSource::stored};
  if (has_own_pivots(settings)) {
    result = {plans_for({Ordering::given, {settings.row_order, settings.column_order}}),
              PivotSource::given};
  } else if (const auto stored = result.plans ? std::nullopt : stored_pivots()) {
    try {
      result.plans = plans_for(*stored);
    } catch (const Error& error) {
      spdlog::warn("The stored pivots of {} are left unused: {}", key_.fingerprint, error.what());
    }
  }
  result.analysis_seconds = stopwatch.seconds();
  return result;
}

LuPattern::Pivoting LuPattern::search_pivots(const lu::ScaledMatrix& matrix, double threshold) {
  const LuSettings& settings = options_.settings;
  const std::vector<double> values = std::visit(
      [](const auto& inputs) { return std::vector<double>(inputs.begin(), inputs.end()); },
      matrix.inputs);
  const auto lock = lock_or_stop(mutex_, stop_if_abandoned);
  Pivoting result;
  result.ordering_seconds = seconds_of([&] {
    std::vector<Index> matching = lu::match_rows(*pattern_, values, stop_if_abandoned);
    if (matching == matching_) return;
    const bool is_named = settings.ordering != Ordering::given;
    proposal_ =
        lu::propose_pivots(*pattern_, matching, is_named ? settings.ordering : Ordering::automatic,
                           budget_, stop_if_abandoned);
    matching_ = std::move(matching);
  });
  ChosenPivots chosen{proposal_.ordering, proposal_.pivots};
  result.search_seconds = seconds_of([&] {
    try {
      chosen.pivots = lu::search_pivots(*pattern_, values, proposal_, threshold, stop_if_abandoned);
    } catch (const Error&) {
      if (settings.pivot_boost == 0) throw;  // A boost lets the proposed pivots stand.
    }
  });
  stop_if_abandoned();
  result.analysis_seconds = seconds_of([&] { result.plans = plans_for(chosen); });
  return result;
}

std::shared_ptr<LuPattern> share_lu(Services& services, Pattern pattern, const LuOptions& options) {
  const LuSettings& settings = options.settings;
  check_square(pattern.rows, pattern.columns, "an LU factorization");
  check_settings(settings);
  std::string origin(ordering_names.at(static_cast<int>(settings.ordering)));
  std::string own_pivots;
  if (has_own_pivots(settings)) {
    const lu::Pivots pivots{settings.row_order, settings.column_order};
    lu::check_pivots(pivots, pattern.rows);
    origin = "given " + digest_of(pivots);
    own_pivots = sha256(lu::to_bytes(pivots));
  }
  const PlanKey key = services.key_of(
      summary_of(pattern, fingerprint(pattern), "lu", options.precision),
      fmt::format("{} threshold={}", origin, settings.pivot_threshold), lu::kernel_version);
  return services.patterns.get(
      fmt::format("lu {} {} {} {} {} {}", key.fingerprint, key.options, key.precision,
                  settings.memory_budget_bytes, settings.pivot_boost > 0, own_pivots),
      [&] { return std::make_shared<LuPattern>(services, std::move(pattern), key, options); });
}

}  // namespace sktune
