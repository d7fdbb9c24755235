#include "proto/lu.h"

#include "sktune/error.h"

namespace sktune::wire {

// The enums have the protocol's numbers, so a cast converts them.
static_assert(static_cast<int>(Ordering::given) == v1::ORDERING_GIVEN &&
              static_cast<int>(PivotSource::given) == v1::PIVOT_SOURCE_GIVEN &&
              static_cast<int>(PivotUse::repivoted) == v1::PIVOT_USE_REPIVOTED);

v1::LuOptions encode(const LuSettings& settings) {
  v1::LuOptions message;
  message.set_ordering(static_cast<v1::Ordering>(settings.ordering));
  message.set_pivot_threshold(settings.pivot_threshold);
  message.set_zero_pivot_tolerance(settings.zero_pivot_tolerance);
  message.set_pivot_boost(settings.pivot_boost);
  message.set_skip_checks(settings.skip_checks);
  message.set_memory_budget_bytes(settings.memory_budget_bytes);
  message.mutable_row_order()->Add(settings.row_order.begin(), settings.row_order.end());
  message.mutable_column_order()->Add(settings.column_order.begin(), settings.column_order.end());
  return message;
}

LuSettings decode(const v1::LuOptions& message) {
  if (!v1::Ordering_IsValid(message.ordering())) {
    throw Error(Code::invalid_argument, "BAD_OPTION",
                std::to_string(message.ordering()) + " is not a known ordering");
  }
  LuSettings settings{
      .ordering = static_cast<Ordering>(message.ordering()),
      .zero_pivot_tolerance = message.zero_pivot_tolerance(),
      .pivot_boost = message.pivot_boost(),
      .skip_checks = message.skip_checks(),
      .memory_budget_bytes = message.memory_budget_bytes(),
      .row_order = {message.row_order().begin(), message.row_order().end()},
      .column_order = {message.column_order().begin(), message.column_order().end()}};
  if (message.has_pivot_threshold()) settings.pivot_threshold = message.pivot_threshold();
  return settings;
}

v1::LuReport encode(const LuReport& report) {
  v1::LuReport message;
  message.set_ordering(static_cast<v1::Ordering>(report.ordering));
  message.set_pivot_source(static_cast<v1::PivotSource>(report.pivot_source));
  message.set_pivots(static_cast<v1::PivotUse>(report.pivots));
  message.set_matrix_entries(report.matrix_entries);
  message.set_factor_entries(report.factor_entries);
  message.set_fill_ratio(report.fill_ratio);
  message.set_flops(report.flops);
  message.set_pivot_growth(report.pivot_growth);
  message.set_condition_estimate(report.condition_estimate);
  message.set_warning(report.warning);
  message.set_refinements(report.refinements);
  message.set_backward_error(report.backward_error);
  message.set_residual_norm(report.residual_norm);
  message.set_matrix_norm(report.matrix_norm);
  message.set_solution_norm(report.solution_norm);
  message.set_scaled_residual(report.scaled_residual);
  message.set_ordering_seconds(report.ordering_seconds);
  message.set_search_seconds(report.search_seconds);
  message.set_analysis_seconds(report.analysis_seconds);
  message.set_refactor_seconds(report.refactor_seconds);
  message.set_solve_seconds(report.solve_seconds);
  message.set_check_seconds(report.check_seconds);
  return message;
}

LuReport decode(const v1::LuReport& message) {
  return {.ordering = static_cast<Ordering>(message.ordering()),
          .pivot_source = static_cast<PivotSource>(message.pivot_source()),
          .pivots = static_cast<PivotUse>(message.pivots()),
          .matrix_entries = message.matrix_entries(),
          .factor_entries = message.factor_entries(),
          .fill_ratio = message.fill_ratio(),
          .flops = message.flops(),
          .pivot_growth = message.pivot_growth(),
          .condition_estimate = message.condition_estimate(),
          .warning = message.warning(),
          .refinements = message.refinements(),
          .backward_error = message.backward_error(),
          .residual_norm = message.residual_norm(),
          .matrix_norm = message.matrix_norm(),
          .solution_norm = message.solution_norm(),
          .scaled_residual = message.scaled_residual(),
          .ordering_seconds = message.ordering_seconds(),
          .search_seconds = message.search_seconds(),
          .analysis_seconds = message.analysis_seconds(),
          .refactor_seconds = message.refactor_seconds(),
          .solve_seconds = message.solve_seconds(),
          .check_seconds = message.check_seconds()};
}

}  // namespace sktune::wire
