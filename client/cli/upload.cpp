#include "client/cli/upload.h"

#include <functional>
#include <span>
#include <utility>

namespace sktune::cli {
namespace {

/// Says whether `attempt` got through, which it may fail to do for this reason alone.
bool avoids(std::string_view reason, const std::function<void()>& attempt) {
  try {
    attempt();
    return true;
  } catch (const Error& error) {
    if (error.reason() != reason) throw;
    return false;
  }
}

}  // namespace

client::Handle& Handles::matrix() {
  if (triangular) return *triangular;
  if (lu) return *lu;
  if (graph) return *graph;
  if (tridiagonal) return *tridiagonal;
  return general.value();
}

client::MatrixView view_of(const MatrixInput& matrix) {
  const auto indices = [](const auto& array) { return client::Indices(std::span(array)); };
  const auto values = [](const auto& array) { return client::Values(std::span(array)); };
  client::MatrixView view{.rows = matrix.rows,
                          .columns = matrix.columns,
                          .outer = std::visit(indices, matrix.outer),
                          .inner = std::visit(indices, matrix.inner)};
  if (matrix.format == Format::csc) view.format = client::Format::csc;
  if (matrix.format == Format::coo) view.format = client::Format::coo;
  if (matrix.values) view.values = std::visit(values, *matrix.values);
  return view;
}

Uploader::Uploader(const Arguments& arguments, Upload upload, const client::Client& client)
    : arguments_(arguments), upload_(upload), client_(client), options_(arguments.matrix) {
  // Repeats time one plan, and a product says which plan it ran.
  options_.keep_plan = arguments.repeat > 1 || arguments.purpose == Purpose::product;
  options_.keep_copy = !arguments.server.empty();  // An embedded server never restarts.
}

Handles Uploader::upload(const client::MatrixView& matrix, Purpose purpose) {
  client::MatrixView sent = matrix;
  if (upload_ == Upload::pattern) sent.values.reset();
  const client::Precision precision = options_.precision;
  const bool keep_plan = options_.keep_plan;
  const bool keep_copy = options_.keep_copy;
  switch (purpose) {
    case Purpose::direct:
      return choose_direct(matrix);
    case Purpose::triangular:
      return {.triangular = client_.triangular(sent, options_)};
    case Purpose::tridiagonal:
      return {.tridiagonal =
                  client_.tridiagonal(sent, {1, false, precision, keep_plan, keep_copy})};
    case Purpose::lu:
      return {.lu = factor(matrix)};
    case Purpose::search:
      return {.graph = client_.graph(sent, {arguments_.undirected, keep_plan, keep_copy})};
    case Purpose::product:
    case Purpose::iteration:
      break;
  }
  Handles handles{.general =
                      client_.matrix(sent, {arguments_.storage, precision, keep_plan, keep_copy})};
  if (purpose == Purpose::iteration && arguments_.preconditioner) {
    handles.preconditioner =
        client_.preconditioner(sent, *arguments_.preconditioner, {precision, keep_plan, keep_copy});
  }
  return handles;
}

std::optional<Handles> Uploader::try_tridiagonal(const client::MatrixView& matrix) {
  // Every matrix of two rows is tridiagonal, and an LU tells more about it.
  if (matrix.rows <= 2) return std::nullopt;
  if (earlier_lu_ && earlier_lu_->summary().rows == matrix.rows) return std::nullopt;
  std::optional<Handles> handles;
  avoids("NOT_TRIDIAGONAL", [&] { handles = upload(matrix, Purpose::tridiagonal); });
  return handles;
}

Handles Uploader::choose_direct(const client::MatrixView& matrix) {
  // The most general method refuses it, so that the message blames no triangle.
  if (matrix.rows != matrix.columns) return upload(matrix, Purpose::lu);
  std::optional<Handles> handles;
  avoids("NOT_TRIANGULAR", [&] { handles = upload(matrix, Purpose::triangular); });
  if (!handles) handles = try_tridiagonal(matrix);
  return handles ? *std::move(handles) : upload(matrix, Purpose::lu);
}

client::Lu Uploader::factor(const client::MatrixView& matrix) {
  if (earlier_lu_ && upload_ == Upload::with_values &&
      avoids("PATTERN_CHANGED", [&] { earlier_lu_->update_values(matrix); })) {
    return std::exchange(earlier_lu_, std::nullopt).value();
  }
  earlier_lu_.reset();
  return client_.lu(matrix,
                    {arguments_.lu, options_.precision, options_.keep_plan, options_.keep_copy});
}

}  // namespace sktune::cli
