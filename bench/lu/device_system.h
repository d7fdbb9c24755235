// A sequence's system in GPU memory, and the copies from and to pinned host memory that a step
// takes.
#pragma once

#include <array>

#include "bench/lu/sequence.h"
#include "bench/peers/cuda.h"

namespace sktune::bench {

class DeviceSystem {
  // These come first, since the public members are made with them.
  std::vector<std::shared_ptr<void>> memory_;
  std::array<Buffer<double>, 2> host_values_;
  Buffer<double> host_b_;
  Buffer<double> host_x_;
  std::vector<std::shared_ptr<void>> pins_;

 public:
  explicit DeviceSystem(const Sequence& sequence)
      : host_values_{sequence.values(0), sequence.values(1)},
        host_b_(sequence.b),
        host_x_(sequence.b),
        offsets(keep(sequence.pattern->row_offsets)),
        indices(keep(sequence.pattern->column_indices)),
        values(keep(host_values_[0])),
        b(keep(host_b_)),
        spare(keep(host_b_)) {
    for (Buffer<double>* array : {host_values_.data(), &host_values_[1], &host_b_, &host_x_}) {
      // Small arrays may share a page, which can be registered only once.
      if (cudaHostRegister(array->data(), std::span(*array).size_bytes(), 0) == cudaSuccess) {
        pins_.emplace_back(array->data(), cudaHostUnregister);
      }
      cudaGetLastError();
    }
  }

  template <class Items>
  Items::value_type* keep(const Items& items) {
    const Buffer<typename Items::value_type> copy(items.begin(), items.end());
    return static_cast<Items::value_type*>(memory_.emplace_back(cuda::upload(copy)).get());
  }

  /// Times `solve`, which refactors `values` and leaves its answer at `x`, with the copies.
  void time(const std::string& solver, const Sequence& sequence, Figures& figures, const double* x,
            const std::function<void()>& solve) {
    const std::size_t vector_bytes = std::span(host_b_).size_bytes();
    sequence.time(solver, figures, host_x_, [&](int step) {
      const std::span own(host_values_.at(step));
      cuda::check(cudaMemcpyAsync(values, own.data(), own.size_bytes(), cudaMemcpyDefault));
      cuda::check(cudaMemcpyAsync(b, host_b_.data(), vector_bytes, cudaMemcpyDefault));
      solve();
      cuda::check(cudaMemcpy(host_x_.data(), x, vector_bytes, cudaMemcpyDefault));
    });
  }

  int* const offsets;
  int* const indices;
  double* const values;
  double* const b;
  double* const spare;  ///< Another vector.
};

}  // namespace sktune::bench
