// What every handle checks of its requests, and of its answers when it is told to verify them.
#pragma once

#include <functional>
#include <string_view>

#include "kernels/cpu/team.h"
#include "server/engine/handle.h"

namespace sktune {

/// What a handle's runs may have besides b and x.
enum class Takes : std::uint8_t { nothing_more, values, tasks };

/// Throws unless the request suits the handle.
void check_request(const MatrixSummary& summary, const RunRequest& request, Takes takes);
/// Throws TOO_LARGE.
void check_use(const Use& use);
/// Throws NOT_SQUARE, saying that `purpose` needs it.
void check_square(std::int64_t rows, std::int64_t columns, std::string_view purpose);
/// Throws NO_VALUES.
void check_has_values(const MatrixInput& update);

/// max |x - reference| / max |reference|, for the reference that `compute` writes.
double difference_from_reference(Precision precision, std::span<const std::byte> x, Team& team,
                                 const std::function<void(std::span<std::byte>)>& compute);
/// Throws VERIFY_FAILED.
void check_backward_error(double error, double bound);

}  // namespace sktune
