#include "client/cli/fingerprints.h"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "client/cli/upload.h"

namespace sktune::cli {

bool is_fingerprint_prefix(const std::string& word) {
  return word.size() >= 4 && word.size() <= 64 &&
         word.find_first_not_of("0123456789abcdef") == std::string::npos;
}

bool names_fingerprint(const std::string& word) {
  return is_fingerprint_prefix(word) && !std::filesystem::is_regular_file(word);
}

std::vector<TuningRecord> plans_of_pattern(const std::string& prefix, client::Profiles profiles,
                                           const client::Client& client) {
  std::vector<TuningRecord> records = client.list_plans(prefix, profiles);
  std::set<std::string> fingerprints;
  for (const TuningRecord& record : records) fingerprints.insert(record.key.fingerprint);
  if (fingerprints.empty()) {
    throw Error(Code::not_found, "NO_PLAN",
                prefix + " is neither a file nor the start of a stored plan's fingerprint");
  }
  if (fingerprints.size() > 1) {
    throw Error(Code::invalid_argument, "AMBIGUOUS_FINGERPRINT",
                fmt::format("{} starts several fingerprints:\n  {}", prefix,
                            fmt::join(fingerprints, "\n  ")));
  }
  return records;
}

std::vector<std::string> fingerprints_of(const client::MatrixView& matrix,
                                         const Arguments& arguments, const client::Client& client) {
  using enum Purpose;
  Uploader uploader(arguments, Upload::pattern, client);
  // A product's handle is the cheapest that has the whole pattern's fingerprint.
  const Purpose asked = arguments.purpose;
  const bool is_whole = asked == direct || asked == lu || asked == iteration;
  std::vector names{
      uploader.upload(matrix, is_whole ? product : asked).matrix().summary().fingerprint};
  if (auto handles = asked == direct ? uploader.try_tridiagonal(matrix) : std::nullopt) {
    names.push_back(handles->matrix().summary().fingerprint);
  }
  return names;
}

}  // namespace sktune::cli
