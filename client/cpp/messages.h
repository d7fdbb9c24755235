// The client's public types, to and from their messages.
#pragma once

#include <span>
#include <string>
#include <variant>

#include "proto/records.h"
#include "proto/stream.h"
#include "sktune/types.h"

namespace sktune::client {

template <class... Elements>
wire::Bytes bytes_of(const std::variant<std::span<const Elements>...>& array) {
  return std::visit([](auto items) { return std::as_bytes(items); }, array);
}

template <class Element>
v1::Array describe(std::span<const Element> items) {
  v1::Array message;
  message.set_type(wire::element_type<Element>);
  message.set_length(std::ssize(items));
  return message;
}

template <class... Elements>
v1::Array describe(const std::variant<std::span<const Elements>...>& array) {
  return std::visit([](auto items) { return describe(items); }, array);
}

v1::Matrix describe(const MatrixView& matrix);

/// "ROWSxCOLUMNS-ENTRIES". Unlike the fingerprint it is known before the upload and costs nothing,
/// and it too is the same from every format and index width.
std::string routing_key(const MatrixView& matrix);

/// All of an upload but its matrix.
v1::UploadRequest encode(const TriangularOptions& options);
v1::UploadRequest encode(const LuOptions& options);
v1::UploadRequest encode(const TridiagonalOptions& options);
v1::UploadRequest encode(const GraphOptions& options);
v1::UploadRequest encode(const MatrixOptions& options);
v1::UploadRequest encode(const PreconditionerOptions& options, v1::PreconditionerKind kind);
/// All of a request but its handles, its arrays and their count.
v1::SolveRequest encode(const SolveOptions& options);
v1::SolveRequest encode(const DirectSolveOptions& options);
v1::SolveRequest encode(const SearchOptions& options);
v1::SolveRequest encode(const ProductOptions& options);
v1::SolveRequest encode(const IterationOptions& options);
v1::Use encode(const Use& use);
v1::TuneRequest encode(const TuneOptions& options);

MatrixSummary decode(const v1::UploadReply& reply, v1::Precision precision);
SolveResult decode(const v1::SolveReply& reply);
PlanReport decode(const v1::PlanReport& report);
Hardware decode(const v1::ListDevicesReply& reply);

}  // namespace sktune::client
