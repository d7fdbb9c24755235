// How a command names stored patterns: by the start of a fingerprint, or by a matrix.
#pragma once

#include <string>
#include <vector>

#include "client/cli/arguments.h"

namespace sktune::cli {

/// Whether a word can be the start of a fingerprint: 4 to 64 lower-case hex digits.
bool is_fingerprint_prefix(const std::string& word);

/// Whether a FILE|FINGERPRINT is the latter. A file of that name comes first.
bool names_fingerprint(const std::string& word);

/// The plans of the one stored pattern whose fingerprint starts so. Throws if there are none, or
/// several such patterns.
std::vector<TuningRecord> plans_of_pattern(const std::string& prefix, client::Profiles profiles,
                                           const client::Client& client);

/// Those under which a matrix may have plans for the command's purpose.
std::vector<std::string> fingerprints_of(const client::MatrixView& matrix,
                                         const Arguments& arguments, const client::Client& client);

}  // namespace sktune::cli
