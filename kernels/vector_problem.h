// The tuner's problem for any operation that takes vectors to vectors.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "kernels/test_vectors.h"

namespace sktune {

/// Runs a plan, with no stand-in, on the vectors at a location. Returns false if it failed.
using Attempt = std::function<bool(Operands, Location)>;

struct VectorOperation {
  Hardware* hardware = nullptr;
  Precision precision = Precision::f64;
  TestVectors::Shape shape;
  std::vector<SearchSpace> spaces;
  TestVectors::Reference reference;
  /// Throws an `Error` if a variant declines.
  std::function<Attempt(const Plan&)> prepare;

  /// As in `Problem`. An operation with one level leaves these out: its time is the whole run's.
  std::function<Choice(Choice)> in_level_order = std::identity();
  std::function<Attempt(const Choice&, Index group_size)> prepare_trace = nullptr;
};

std::unique_ptr<Problem> make_problem(VectorOperation operation);

}  // namespace sktune
