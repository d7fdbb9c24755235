// A private copy of a caller's matrix, since callers overwrite their arrays.
#pragma once

#include <cstddef>
#include <span>
#include <variant>

#include "client/cpp/parallel_copy.h"
#include "matrix/buffer.h"
#include "sktune/types.h"

namespace sktune::client {

class MatrixCopy {
 public:
  explicit MatrixCopy(const MatrixView& matrix) : view_(matrix) {
    view_.outer = keep(matrix.outer, outer_);
    view_.inner = keep(matrix.inner, inner_);
    if (matrix.values) set_values(*matrix.values);
  }
  MatrixCopy(const MatrixCopy&) = delete;
  MatrixCopy& operator=(const MatrixCopy&) = delete;

  [[nodiscard]] const MatrixView& view() const { return view_; }
  void set_values(const Values& values) { view_.values = keep(values, values_); }

 private:
  template <class Array>
  static Array keep(const Array& array, Buffer<std::byte>& storage) {
    return std::visit(
        [&]<class Element>(std::span<const Element> items) -> Array {
          storage.resize(items.size_bytes());
          parallel_copy(std::as_bytes(items), storage.data());
          return std::span(reinterpret_cast<const Element*>(storage.data()), items.size());
        },
        array);
  }

  MatrixView view_;
  Buffer<std::byte> outer_;
  Buffer<std::byte> inner_;
  Buffer<std::byte> values_;
};

}  // namespace sktune::client
