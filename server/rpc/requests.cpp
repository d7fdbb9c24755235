#include "server/rpc/requests.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstring>
#include <utility>

#include "proto/lu.h"
#include "proto/records.h"

namespace sktune::rpc {
namespace {

template <class Element>
void fill_growing(Buffer<Element>& items, std::size_t count, wire::Stream& stream) {
  // Each size is an eighth of the next, so that growing copies a seventh of the array in all.
  constexpr std::size_t granted_bytes = 64 << 20;
  int shift = 0;
  while ((count >> shift) > std::max(items.capacity(), granted_bytes / sizeof(Element))) shift += 3;

  for (std::size_t filled = 0; shift >= 0; shift -= 3) {
    const std::size_t size = count >> shift;
    if (size > items.capacity()) {
      Buffer<Element> larger(size);
      std::copy_n(items.data(), filled, larger.data());
      items = std::move(larger);
    }
    items.resize(size);
    stream.read_bytes(std::as_writable_bytes(std::span(items).subspan(filled)));
    filled = size;
  }
}

template <class Element>
Buffer<Element> read_elements(const v1::Array& array, wire::Stream& stream) {
  const std::int64_t length = length_of(array);
  if (length > max_entries) {
    throw Error(Code::resource_exhausted, "TOO_LARGE",
                fmt::format("{} elements are past the limit of {}", length, max_entries));
  }
  Buffer<Element> items;
  fill_growing(items, length, stream);
  return items;
}

[[noreturn]] void refuse_type(const char* what, v1::ElementType type, std::string_view wanted) {
  refuse("BAD_TYPE", fmt::format("{} must be {}, not element type {}", what, wanted,
                                 v1::ElementType_IsValid(type) ? v1::ElementType_Name(type)
                                                               : std::to_string(type)));
}

IndexArray read_indices(const v1::Array& array, wire::Stream& stream) {
  if (array.type() == v1::ELEMENT_TYPE_I32) return read_elements<std::int32_t>(array, stream);
  if (array.type() == v1::ELEMENT_TYPE_I64) return read_elements<std::int64_t>(array, stream);
  if (array.type() != v1::ELEMENT_TYPE_UNSPECIFIED)
    refuse_type("indices", array.type(), "integers");
  for (const double number : array.numbers()) {
    if (number != std::trunc(number) || std::abs(number) > 0x1p53) {
      refuse("BAD_TYPE", fmt::format("{} is not an index", number));
    }
  }
  return Buffer<std::int64_t>(array.numbers().begin(), array.numbers().end());
}

}  // namespace

void refuse(const char* reason, std::string cause) {
  throw Error(Code::invalid_argument, reason, std::move(cause));
}

std::int64_t length_of(const v1::Array& array) {
  const bool is_typed = array.type() != v1::ELEMENT_TYPE_UNSPECIFIED;
  if (is_typed ? !array.numbers().empty() : array.length() != 0) {
    refuse("BAD_TYPE", "an array has either a type and a length, or numbers");
  }
  if (array.length() < 0) refuse("BAD_SHAPE", fmt::format("{} is not a length", array.length()));
  return is_typed ? array.length() : array.numbers_size();
}

void read_growing(Buffer<std::byte>& bytes, std::size_t size, wire::Stream& stream) {
  fill_growing(bytes, size, stream);
}

ValueArray read_values(const v1::Array& array, wire::Stream& stream) {
  if (array.type() == v1::ELEMENT_TYPE_F32) return read_elements<float>(array, stream);
  if (array.type() == v1::ELEMENT_TYPE_F64) return read_elements<double>(array, stream);
  if (array.type() != v1::ELEMENT_TYPE_UNSPECIFIED) refuse_type("values", array.type(), "reals");
  return Buffer<double>(array.numbers().begin(), array.numbers().begin() + length_of(array));
}

MatrixInput read_pattern(const v1::Matrix& matrix, wire::Stream& stream) {
  const Format format =
      choose("format", matrix.format(), std::array{Format::csr, Format::csc, Format::coo});
  const std::int64_t outer_length = length_of(matrix.outer());
  check_shape(matrix.rows(), matrix.columns(), length_of(matrix.inner()),
              format == Format::coo ? 0 : outer_length);
  return {.format = format,
          .rows = matrix.rows(),
          .columns = matrix.columns(),
          .outer = read_indices(matrix.outer(), stream),
          .inner = read_indices(matrix.inner(), stream),
          .values = std::nullopt};
}

MatrixInput read_matrix(const v1::Matrix& matrix, wire::Stream& stream) {
  MatrixInput input = read_pattern(matrix, stream);
  if (matrix.has_values()) input.values = read_values(matrix.values(), stream);
  return input;
}

v1::ElementType vector_type(const MatrixSummary& matrix) {
  if (matrix.is_graph()) return v1::ELEMENT_TYPE_I32;
  return matrix.precision == Precision::f32 ? v1::ELEMENT_TYPE_F32 : v1::ELEMENT_TYPE_F64;
}

std::size_t vector_bytes(const MatrixSummary& matrix, std::int64_t rows, const Use& use,
                         v1::ElementType type, std::int64_t length) {
  if (type != vector_type(matrix)) {
    refuse_type("this handle's vectors", type,
                matrix.is_graph() ? "i32" : name_of(matrix.precision));
  }
  if (length != rows * use.rhs_count) {
    refuse("LENGTH_MISMATCH", fmt::format("there are {} elements for {} rows x {} right-hand sides",
                                          length, rows, use.rhs_count));
  }
  return length * matrix.element_bytes();
}

HandleOptions decode_options(const v1::UploadRequest& request) {
  const Precision precision =
      choose("precision", request.precision(), std::array{Precision::f64, Precision::f32});
  switch (request.operation_case()) {
    case v1::UploadRequest::kTriangular:
      return TriangleOptions{.part = choose("triangle", request.triangular().triangle(),
                                            std::array{Part::whole, Part::lower, Part::upper}),
                             .take_triangle = request.triangular().take_triangle(),
                             .unit_diagonal = request.triangular().unit_diagonal(),
                             .precision = precision,
                             .keep_plan = request.keep_plan()};
    case v1::UploadRequest::kGeneral: {
      using enum product::Storage;
      return GeneralOptions{choose("storage", request.general().storage(),
                                   std::array{automatic, csr, ellpack_r, sell}),
                            precision, request.keep_plan()};
    }
    case v1::UploadRequest::kPreconditioner: {
      using enum PreconditionerKind;
      return PreconditionerOptions{choose("preconditioner", request.preconditioner().kind(),
                                          std::array{jacobi, ic0, ilu0, factors}),
                                   precision, request.keep_plan()};
    }
    case v1::UploadRequest::kLu:
      return LuOptions{wire::decode(request.lu()), precision, request.keep_plan()};
    case v1::UploadRequest::kTridiagonal: {
      const v1::TridiagonalOptions& batch = request.tridiagonal();
      return TridiagonalOptions{batch.has_systems() ? batch.systems() : 1, batch.interleaved(),
                                precision, request.keep_plan()};
    }
    case v1::UploadRequest::kGraph:
      return SearchOptions{request.graph().undirected(), request.keep_plan()};
    default:
      refuse("BAD_OPTION", "name an operation, such as `triangular`");
  }
}

Use decode(const v1::Use& use) {
  const std::int64_t count = use.has_rhs_count() ? use.rhs_count() : 1;
  if (count < 1) refuse("BAD_SHAPE", fmt::format("{} is not a count of right-hand sides", count));
  if (count > max_rhs_count) {
    throw Error(Code::resource_exhausted, "TOO_LARGE",
                fmt::format("{} right-hand sides are past the limit of {}", count, max_rhs_count));
  }
  return {.transposed = use.transposed(), .rhs_count = count};
}

TuneRequest decode(const v1::TuneRequest& request) {
  return {.use = decode(request.use()),
          .effort = choose("effort", request.effort(),
                           std::array{Effort::normal, Effort::quick, Effort::patient}),
          .force = request.force()};
}

std::string decode_fingerprint_prefix(std::string prefix) {
  if (prefix.size() > 64 || prefix.find_first_not_of("0123456789abcdefABCDEF") != prefix.npos) {
    refuse("BAD_FINGERPRINT", "a fingerprint is at most 64 hex digits");
  }
  for (char& digit : prefix) digit = static_cast<char>(std::tolower(digit));
  return prefix;
}

}  // namespace sktune::rpc
