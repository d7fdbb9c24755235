// Every object that --json prints, each as one line, and the data of the report page.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "client/cli/arguments.h"

namespace sktune::cli {

/// For `tune` and `show`. `others` are the pattern's remaining plans, of which it tells how each
/// key differs from the report's.
std::string report_json(std::string_view file, const client::MatrixSummary& matrix,
                        const client::PlanReport& report,
                        std::span<const TuningRecord> others = {});
std::string solve_json(std::string_view file, const client::MatrixSummary& matrix,
                       std::int64_t rhs_count, const client::SolveResult& result);
/// The figures at the top are the product's, and the source is the worst of all plans'.
std::string tuned_iteration_json(std::string_view file, const client::MatrixSummary& matrix,
                                 const Arguments& arguments, const client::PlanReport& product,
                                 const std::optional<client::PlanReport>& preconditioner);
std::string iteration_json(std::string_view file, const client::MatrixSummary& matrix,
                           std::int64_t rhs_count, const Arguments& arguments,
                           const client::IterationResult& result);
std::string product_json(std::string_view file, const client::MatrixSummary& matrix,
                         std::int64_t rhs_count, const client::ProductResult& result,
                         std::string_view plan);
std::string search_json(std::string_view file, const client::MatrixSummary& matrix,
                        std::int64_t source, std::int64_t reached,
                        const client::SearchResult& result);
std::string failure_json(std::string_view file, std::string_view reason, std::string_view message);

std::string record_json(const TuningRecord& record);
std::string hardware_json(const client::Hardware& hardware);
/// {"forgotten": 3}
std::string count_json(const char* what, std::int64_t count);

/// Safe inside a script element, whatever its strings hold.
std::string page_json(std::string_view title, const TuningRecord& record);

}  // namespace sktune::cli
