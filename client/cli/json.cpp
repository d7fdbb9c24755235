#include "client/cli/json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "client/cli/record_text.h"
#include "client/cli/text.h"

namespace sktune::cli {
namespace {

using Json = nlohmann::ordered_json;

/// A file's name need not be UTF-8, but JSON must.
std::string to_line(const Json& object) {
  return object.dump(-1, ' ', true, Json::error_handler_t::replace);
}

Json or_null(std::optional<double> number) {
  return number ? Json(*number) : Json();
}

Json json_of(const Machine& machine) {
  return {{"cpu", machine.cpu},
          {"threads", machine.threads},
          {"gpu", machine.gpu},
          {"driver", machine.driver}};
}

Json json_of(const LuReport& lu) {
  return {{"ordering", ordering_names.at(static_cast<int>(lu.ordering))},
          {"pivot_source", pivot_source_names.at(static_cast<int>(lu.pivot_source))},
          {"pivots", pivot_use_names.at(static_cast<int>(lu.pivots))},
          {"factor_entries", lu.factor_entries},
          {"fill_ratio", lu.fill_ratio},
          {"flops", lu.flops},
          {"pivot_growth", lu.pivot_growth},
          {"condition_estimate", lu.condition_estimate},
          {"warning", lu.warning},
          {"refinements", lu.refinements},
          {"residual_norm", lu.residual_norm},
          {"matrix_norm", lu.matrix_norm},
          {"solution_norm", lu.solution_norm},
          {"scaled_residual", lu.scaled_residual},
          {"ordering_seconds", lu.ordering_seconds},
          {"search_seconds", lu.search_seconds},
          {"analysis_seconds", lu.analysis_seconds},
          {"refactor_seconds", lu.refactor_seconds},
          {"solve_seconds", lu.solve_seconds},
          {"check_seconds", lu.check_seconds}};
}

Json json_of(std::string_view file, const client::MatrixSummary& matrix,
             const client::PlanStatus& plan) {
  return {{"file", file},
          {"fingerprint", matrix.fingerprint},
          {"rows", matrix.rows},
          {"entries", matrix.entries},
          {"levels", matrix.levels.count},
          {"method", matrix.operation},
          {"plan_source", name_of(plan.source)}};
}

Json json_of(const TuningRecord& record) {
  const PlanKey& key = record.key;
  Json race = Json::array();
  for (const RaceResult& result : record.race) {
    race.push_back(
        {{"devices", result.devices}, {"seconds", result.seconds}, {"plan", result.plan}});
  }
  return {{"fingerprint", key.fingerprint},
          {"rows", record.rows},
          {"entries", record.entries},
          {"levels", record.levels.count},
          {"method", key.operation},
          {"cpu_seconds", record.cpu_seconds},
          {"gpu_seconds", or_null(record.gpu_seconds)},
          {"oracle_seconds", record.oracle_seconds},
          {"plan_seconds", record.plan_seconds},
          {"options", key.options},
          {"precision", key.precision},
          {"rhs_class", key.rhs_class},
          {"vectors", key.location},
          {"machine", json_of(key.machine)},
          {"kernel_version", key.kernel_version},
          {"effort", record.effort},
          {"tuning_seconds", record.tuning_seconds},
          {"tuned_at_unix_seconds", record.tuned_at_unix_seconds},
          {"race", race}};
}

Json json_of(std::string_view file, const client::MatrixSummary& matrix,
             const client::PlanReport& report) {
  Json object = json_of(file, matrix, report.status);
  object["plan"] = report.plan;
  if (report.record) object.update(json_of(*report.record));
  if (report.lu)
    object.update({{"entries", matrix.entries}, {"factor_entries", report.lu->factor_entries}});
  return object;
}

Json json_of(std::string_view file, const client::MatrixSummary& matrix, std::int64_t rhs_count,
             const client::SolveResult& result) {
  Json object = json_of(file, matrix, result.plan);
  object["plan_id"] = result.plan.id;
  object["rhs_count"] = rhs_count;
  object["run_seconds"] = result.run_seconds;
  object["backward_error"] = or_null(result.backward_error);
  if (result.reference_difference) object["reference_difference"] = *result.reference_difference;
  if (result.lu) object.update(json_of(*result.lu));
  return object;
}

Json json_of_method(const Arguments& arguments) {
  return {
      {"method", sktune::name_of(arguments.iteration.method)},
      {"preconditioner", arguments.preconditioner ? name_of(*arguments.preconditioner) : "none"}};
}

}  // namespace

std::string report_json(std::string_view file, const client::MatrixSummary& matrix,
                        const client::PlanReport& report, std::span<const TuningRecord> others) {
  Json object = json_of(file, matrix, report);
  for (const TuningRecord& other : others) {
    Json& parts = object["other_plans"].emplace_back(Json::object());
    for (const auto& [part, stored, wanted] : compare_keys(other.key, report.key)) {
      parts[part] = {{"stored", stored}, {"wanted", wanted}};
    }
  }
  return to_line(object);
}

std::string solve_json(std::string_view file, const client::MatrixSummary& matrix,
                       std::int64_t rhs_count, const client::SolveResult& result) {
  return to_line(json_of(file, matrix, rhs_count, result));
}

std::string tuned_iteration_json(std::string_view file, const client::MatrixSummary& matrix,
                                 const Arguments& arguments, const client::PlanReport& product,
                                 const std::optional<client::PlanReport>& preconditioner) {
  Json object = json_of(file, matrix, product);
  object.update(json_of_method(arguments));
  if (preconditioner) {
    object["plan_source"] = name_of(std::min(product.status.source, preconditioner->status.source));
    object["preconditioner_plan"] = preconditioner->plan;
  }
  return to_line(object);
}

std::string iteration_json(std::string_view file, const client::MatrixSummary& matrix,
                           std::int64_t rhs_count, const Arguments& arguments,
                           const client::IterationResult& result) {
  Json object = json_of(file, matrix, rhs_count, result);
  object.update(json_of_method(arguments));
  object.update({{"converged", result.converged()},
                 {"ending", sktune::name_of(result.ending)},
                 {"iterations", result.iterations},
                 {"relative_residual", result.relative_residual},
                 {"shift", result.shift},
                 {"vectors", result.location == client::Location::device ? "device" : "host"}});
  return to_line(object);
}

std::string product_json(std::string_view file, const client::MatrixSummary& matrix,
                         std::int64_t rhs_count, const client::ProductResult& result,
                         std::string_view plan) {
  Json object = json_of(file, matrix, rhs_count, result);
  object.update({{"columns", matrix.columns},
                 {"plan", plan},
                 {"upload_seconds", result.upload_seconds},
                 {"kernel_seconds", result.kernel_seconds},
                 {"download_seconds", result.download_seconds},
                 {"gigaflops", result.gigaflops},
                 {"gigabytes_per_second", result.gigabytes_per_second}});
  return to_line(object);
}

std::string search_json(std::string_view file, const client::MatrixSummary& matrix,
                        std::int64_t source, std::int64_t reached,
                        const client::SearchResult& result) {
  Json variants = Json::array();
  for (const auto& [variant, frontiers] : result.variants) {
    variants.push_back({{"variant", variant}, {"frontiers", frontiers}});
  }
  Json object = json_of(file, matrix, result.plan);
  object.update({{"levels", result.frontier_sizes.size()},
                 {"plan_id", result.plan.id},
                 {"run_seconds", result.run_seconds},
                 {"source", source},
                 {"reached", reached},
                 {"largest_degree", result.largest_degree},
                 {"frontier_sizes", result.frontier_sizes},
                 {"variants", variants}});
  return to_line(object);
}

std::string failure_json(std::string_view file, std::string_view reason, std::string_view message) {
  return to_line({{"file", file}, {"error", reason}, {"message", message}});
}

std::string record_json(const TuningRecord& record) {
  return to_line(json_of(record));
}

std::string hardware_json(const client::Hardware& hardware) {
  Json devices = Json::array();
  for (const client::Device& device : hardware.devices) {
    devices.push_back({{"index", device.index},
                       {"name", device.name},
                       {"platform", device.platform},
                       {"driver", device.driver},
                       {"is_gpu", device.is_gpu},
                       {"has_f64", device.has_f64},
                       {"compute_units", device.compute_units},
                       {"memory_bytes", device.memory_bytes},
                       {"in_use", device.in_use}});
  }
  return to_line(
      {{"machine", json_of(hardware.machine)}, {"devices", devices}, {"advice", hardware.advice}});
}

std::string count_json(const char* what, std::int64_t count) {
  return to_line({{what, count}});
}

std::string page_json(std::string_view title, const TuningRecord& record) {
  Json object = json_of(record);
  object["title"] = title;
  object["machine"] = describe(record.key.machine);
  object["right_hand_sides"] = describe_rhs_class(record.key.rhs_class);
  Json& profile = object["profile"] = Json::array();
  for (const LevelTime& line : record.profile) {
    profile.push_back({line.first_level, line.level_count, line.rows, line.entries,
                       line.cpu_seconds, or_null(line.gpu_seconds), line.oracle_device,
                       line.plan_device});
  }
  std::string escaped;
  for (const char letter : to_line(object)) {
    escaped += letter == '<' ? "\\u003c" : std::string_view(&letter, 1);
  }
  return escaped;
}

}  // namespace sktune::cli
