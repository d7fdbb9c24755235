// Through the client, with its defaults and ordinary arrays.
#include <array>
#include <memory>
#include <stdexcept>

#include "bench/width/calls.h"

namespace sktune::bench {
namespace {

template <class Handle, class Body>
Call call_on(Handle handle, const Body& body) {
  return [held = std::make_shared<Handle>(std::move(handle)), body](bool is_first) {
    return body(*held, is_first).plan.source;
  };
}

}  // namespace

Call prepare_ours(Work& work, const client::Client& client) {
  const client::MatrixView matrix = work.matrix.view();
  const auto solve = [&work](const auto& solver, bool) { return solver.solve(work.b, work.x); };
  if (work.operation == "triangular") return call_on(client.triangular(matrix), solve);
  if (work.operation == "tridiagonal") {
    return call_on(client.tridiagonal(std::span<const double>(work.diagonals)), solve);
  }
  if (work.operation == "product") {
    return call_on(client.matrix(matrix),
                   [&work](const auto& held, bool) { return held.multiply(work.b, work.x); });
  }
  if (work.operation == "iteration") {
    const auto factors = std::make_shared<client::Preconditioner>(
        client.preconditioner(matrix, client::PreconditionerKind::ic0));
    return call_on(client.matrix(matrix), [&work, factors](const auto& held, bool) {
      return held.solve(
          work.b, work.x,
          {.settings = {.method = IterativeMethod::cg}, .preconditioner = factors.get()});
    });
  }
  if (work.operation == "lu") {
    return call_on(client.lu(matrix), [&work, matrix](const auto& lu, bool is_first) {
      return lu.solve(work.b, work.x, {.values = is_first ? std::nullopt : matrix.values});
    });
  }
  if (work.operation == "bfs") {
    return call_on(client.graph(matrix), [&work](const auto& graph, bool) {
      return graph.search(std::array{0}, work.tree);
    });
  }
  throw std::invalid_argument(work.operation + " is no operation");
}

}  // namespace sktune::bench
