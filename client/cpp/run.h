// One call that takes vectors to a handle and brings its result back, whatever the handle does.
#pragma once

#include <functional>
#include <span>

#include "client/cpp/remote_matrix.h"

namespace sktune::client {

struct Extras {
  bool sends_x = false;  ///< As the request's `initial`.
  RemoteMatrix* preconditioner = nullptr;
  std::function<void()> on_attempt = {};  ///< A request that is sent again reports afresh.
  std::function<void(const v1::TaskProgress&)> on_progress = {};
  std::optional<Values> values = {};
};

struct Answer {
  SolveResult result;
  v1::SolveReply reply;  ///< Empty if there were no columns.
};

/// `request` lacks its handles, its arrays and their count. For float, double or int32_t.
template <class Element>
Answer run(RemoteMatrix& matrix, v1::SolveRequest request, std::span<const Element> b,
           std::span<Element> x, const Extras& extras, const Deadline& deadline);

}  // namespace sktune::client
