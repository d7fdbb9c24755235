#include "sktune/plan_file.h"

#include <google/protobuf/util/json_util.h>

#include "proto/records.h"

namespace sktune::client {
namespace {

constexpr int format_version = 1;

[[noreturn]] void refuse(const std::string& cause) {
  throw Error(Code::invalid_argument, "BAD_PLAN_FILE", cause);
}

}  // namespace

std::string plans_to_json(std::span<const TuningRecord> records) {
  v1::PlanFile file;
  file.set_format_version(format_version);
  for (const TuningRecord& record : records) *file.add_plans() = wire::encode(record);

  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string json;
  const auto status = google::protobuf::util::MessageToJsonString(file, &json, options);
  if (!status.ok()) refuse(status.ToString());
  return json + '\n';
}

std::vector<TuningRecord> plans_from_json(std::string_view json) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (json.starts_with(byte_order_mark)) json.remove_prefix(byte_order_mark.size());

  // A later release's file is to be refused for its version, not for its first new field.
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  v1::PlanFile file;
  const auto status =
      google::protobuf::util::JsonStringToMessage({json.data(), json.size()}, &file, options);
  if (!status.ok()) {
    const std::string cause(status.message());
    refuse("this is not a plan file: " + cause.substr(0, cause.find('\n')));
  }
  if (file.format_version() == 0) refuse("this is not a plan file: it has no format_version");
  if (file.format_version() != format_version) {
    refuse("the plan file has format version " + std::to_string(file.format_version()) +
           ", and this release reads version " + std::to_string(format_version));
  }

  std::vector<TuningRecord> records;
  for (const v1::TuningRecord& record : file.plans()) records.push_back(wire::decode(record));
  return records;
}

}  // namespace sktune::client
