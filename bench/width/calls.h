// The operations as a C++ program would do them, with sktune and without.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bench/clients/csr.h"
#include "sktune/client.h"

namespace sktune::bench {

/// What a program has at hand, and where it wants the answer.
struct Work {
  std::string operation;
  Csr matrix;
  std::vector<double> diagonals;  ///< If it is tridiagonal, as `Client::tridiagonal` takes them.
  std::vector<double> b;
  std::vector<double> x;
  std::vector<std::int32_t> tree;  ///< Of a search from vertex 0: the depths, then the parents.
};

/// Writes the answer, and says where its plan came from. After the first, an LU's refactors too.
using Call = std::function<std::optional<client::PlanSource>(bool is_first)>;

/// These do all that need be done only once.
Call prepare_ours(Work& work, const client::Client& client);
Call prepare_alternative(Work& work);

}  // namespace sktune::bench
