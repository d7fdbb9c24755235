#include "client/cpp/run.h"

#include <vector>

#include "client/cpp/messages.h"

namespace sktune::client {
namespace {

template <class Element>
std::int64_t count_columns(const MatrixSummary& matrix, bool transposed, std::span<const Element> b,
                           std::span<Element> x) {
  constexpr bool searches = std::is_integral_v<Element>;
  if (!searches && std::is_same_v<Element, float> != (matrix.precision == Precision::f32)) {
    throw Error(Code::invalid_argument, "BAD_TYPE",
                matrix.precision == Precision::f32 ? "this handle's vectors are floats"
                                                   : "this handle's vectors are doubles");
  }
  auto [b_rows, x_rows] = searches ? std::pair(std::int64_t{1}, 2 * matrix.rows)
                                   : std::pair(matrix.columns, matrix.rows);
  if (transposed) std::swap(b_rows, x_rows);
  const std::int64_t columns =
      b_rows + x_rows == 0 ? 1 : (std::ssize(b) + std::ssize(x)) / (b_rows + x_rows);
  if (columns * b_rows != std::ssize(b) || columns * x_rows != std::ssize(x)) {
    throw Error(Code::invalid_argument, "LENGTH_MISMATCH",
                "the input has " + std::to_string(b.size()) + " elements and the result " +
                    std::to_string(x.size()) + ", but they need equally many whole columns of " +
                    std::to_string(b_rows) + " and of " + std::to_string(x_rows));
  }
  return columns;
}

/// Runs `body` with the preconditioner's name in the request, and has it sent again if it is lost.
void with_preconditioner(RemoteMatrix* preconditioner, v1::SolveRequest& request,
                         const Deadline& deadline, const std::function<void()>& body) {
  if (preconditioner == nullptr) return body();
  preconditioner->with_session(deadline, [&](const Session& session) {
    request.mutable_task()->mutable_iteration()->set_preconditioner(session.target().handle);
    try {
      body();
    } catch (const Error& error) {
      if (error.reason() != "UNKNOWN_PRECONDITIONER") throw;
      throw Error(error.code(), "UNKNOWN_HANDLE", error.cause());
    }
  });
}

}  // namespace

template <class Element>
Answer run(RemoteMatrix& matrix, v1::SolveRequest request, std::span<const Element> b,
           std::span<Element> x, const Extras& extras, const Deadline& deadline) {
  const std::int64_t columns = count_columns(matrix.summary(), request.use().transposed(), b, x);
  if (columns == 0) {
    if (extras.values) matrix.update_values(*extras.values, deadline);
    return {};
  }

  // An attempt that fails half-way must leave the inputs whole for the next.
  std::vector<Element> separate_b;
  const std::less<const Element*> before;
  if (before(b.data(), x.data() + x.size()) && before(x.data(), b.data() + b.size())) {
    separate_b.assign(b.begin(), b.end());
    b = separate_b;
  }
  const std::vector<Element> initial(x.begin(), extras.sends_x ? x.end() : x.begin());

  const Cargo cargo{
      std::as_bytes(b),          std::as_bytes(std::span(initial)),
      std::as_writable_bytes(x), describe(std::span<const Element>(x)),
      extras.on_progress,        extras.values ? bytes_of(*extras.values) : wire::Bytes()};
  request.mutable_use()->set_rhs_count(columns);
  *request.mutable_b() = describe(b);
  if (extras.sends_x) *request.mutable_initial() = cargo.x_array;
  if (extras.values) *request.mutable_values() = describe(*extras.values);
  Answer answer;
  bool is_shared = false;
  const auto send = [&](Session& session) {
    if (extras.on_attempt) extras.on_attempt();
    answer.reply = session.on_lane(deadline, [&](Lane& lane) {
      is_shared = lane.is_shared();
      return lane.solve(request, cargo, deadline);
    });
  };
  with_preconditioner(extras.preconditioner, request, deadline, [&] {
    if (extras.values) return matrix.update_values(*extras.values, deadline, send);
    matrix.with_session(deadline, send);
  });
  answer.result = decode(answer.reply);
  answer.result.used_shared_memory = is_shared;
  return answer;
}

template Answer run(RemoteMatrix&, v1::SolveRequest, std::span<const float>, std::span<float>,
                    const Extras&, const Deadline&);
template Answer run(RemoteMatrix&, v1::SolveRequest, std::span<const double>, std::span<double>,
                    const Extras&, const Deadline&);
template Answer run(RemoteMatrix&, v1::SolveRequest, std::span<const std::int32_t>,
                    std::span<std::int32_t>, const Extras&, const Deadline&);

}  // namespace sktune::client
