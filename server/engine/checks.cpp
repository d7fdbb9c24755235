#include "server/engine/checks.h"

#include <fmt/format.h>

#include <cmath>

#include "kernels/floating.h"

namespace sktune {
namespace {

/// max |x - reference| / max |reference|, where the reference is finite.
double relative_difference(Precision precision, std::span<const std::byte> x,
                           std::span<const std::byte> reference, Team& team) {
  return with_real(precision, [&]<class Real>(Real) {
    const auto found = as_reals<Real>(x);
    const auto wanted = as_reals<Real>(reference);
    const double difference = greatest(team, std::ssize(wanted), [&](std::int64_t item) -> double {
      if (!std::isfinite(wanted[item])) return 0;
      return std::isfinite(found[item]) ? std::abs(double{found[item]} - wanted[item]) : INFINITY;
    });
    const double scale = greatest(team, std::ssize(wanted), [&](std::int64_t item) {
      return std::isfinite(wanted[item]) ? std::abs(wanted[item]) : 0;
    });
    return difference == 0 ? 0 : difference / scale;
  });
}

}  // namespace

void check_request(const MatrixSummary& summary, const RunRequest& request, Takes takes) {
  if (takes != Takes::tasks && (request.product || request.iteration || !request.initial.empty())) {
    throw Error(Code::invalid_argument, "WRONG_HANDLE",
                fmt::format("products and iterations need a general matrix, and this handle is {}",
                            summary.operation));
  }
  if (takes != Takes::values && request.values != nullptr) {
    throw Error(Code::invalid_argument, "WRONG_HANDLE",
                "only an LU and tridiagonal systems take values with a solve");
  }
  const Use& use = request.use;
  check_use(use);
  const std::size_t row_bytes = use.rhs_count * summary.element_bytes();
  const bool fits = request.b.size() == summary.input_rows(use) * row_bytes &&
                    request.x.size() == summary.output_rows(use) * row_bytes &&
                    (request.initial.empty() || request.initial.size() == request.x.size());
  if (fits) return;
  throw Error(Code::invalid_argument, "BAD_SHAPE",
              fmt::format("b must hold {0} x {2} values, and x {1} x {2}", summary.input_rows(use),
                          summary.output_rows(use), use.rhs_count));
}

void check_use(const Use& use) {
  if (use.rhs_count < 0 || use.rhs_count > max_rhs_count) {
    throw Error(Code::resource_exhausted, "TOO_LARGE",
                fmt::format("a call takes up to {} right-hand sides, not {}", max_rhs_count,
                            use.rhs_count));
  }
}

void check_square(std::int64_t rows, std::int64_t columns, std::string_view purpose) {
  if (rows == columns) return;
  throw Error(
      Code::invalid_argument, "NOT_SQUARE",
      fmt::format("{} needs a square matrix, and this one is {} x {}", purpose, rows, columns));
}

void check_has_values(const MatrixInput& update) {
  if (!update.values) throw Error(Code::invalid_argument, "NO_VALUES", "the update has no values");
}

double difference_from_reference(Precision precision, std::span<const std::byte> x, Team& team,
                                 const std::function<void(std::span<std::byte>)>& compute) {
  Buffer<std::byte> reference(x.size(), std::byte{0xff});  // What it leaves out shows as NaN.
  compute(reference);
  return relative_difference(precision, x, reference, team);
}

void check_backward_error(double error, double bound) {
  if (error <= bound) return;
  throw Error(Code::internal, "VERIFY_FAILED",
              fmt::format("the backward error is {:.2e}, past the bound of {:.2e}", error, bound));
}

}  // namespace sktune
