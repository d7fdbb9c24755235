// A sparse matrix as a caller or a file gives it: unchecked, in any order, with duplicates.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "matrix/buffer.h"

namespace sktune {

/// The largest matrix accepted. Kernels keep a column and a short count in one 32-bit word.
inline constexpr std::int64_t max_rows = std::int64_t{1} << 28;
inline constexpr std::int64_t max_entries = 2'000'000'000;

enum class Precision : std::uint8_t { f32, f64 };

constexpr std::size_t bytes_of(Precision precision) {
  return precision == Precision::f32 ? sizeof(float) : sizeof(double);
}
constexpr std::string_view name_of(Precision precision) {
  return precision == Precision::f32 ? "f32" : "f64";
}

/// Calls `body` with a zero of the precision's C++ type.
template <class Body>
decltype(auto) with_real(Precision precision, Body&& body) {
  return precision == Precision::f32 ? body(float{}) : body(double{});
}

using IndexArray = std::variant<Buffer<std::int32_t>, Buffer<std::int64_t>>;
using ValueArray = std::variant<Buffer<float>, Buffer<double>>;

template <class... Arrays>
std::size_t size_of(const std::variant<Arrays...>& array) {
  return std::visit([](const auto& items) { return items.size(); }, array);
}

enum class Format : std::uint8_t { csr, csc, coo };

struct MatrixInput {
  Format format = Format::csr;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  IndexArray outer;  ///< CSR: row offsets. CSC: column offsets. COO: each entry's row.
  IndexArray inner;  ///< CSR and COO: each entry's column. CSC: each entry's row.
  std::optional<ValueArray> values;  ///< Absent for a bare pattern, which can only be tuned.
};

}  // namespace sktune
