// The edge: requests become the engine's types here, and what is malformed goes no further.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <utility>

#include "proto/stream.h"
#include "server/engine/engine.h"
#include "sktune/v1/sktune.pb.h"

namespace sktune::rpc {

/// Throws an INVALID_ARGUMENT.
[[noreturn]] void refuse(const char* reason, std::string cause);

/// The choice that an enum's number stands for. Protobuf lets any number through.
template <class Choice, std::size_t count>
Choice choose(const char* field, int number, const std::array<Choice, count>& choices) {
  if (number < 0 || std::cmp_greater_equal(number, count)) {
    refuse("BAD_OPTION", std::to_string(number) + " is not a known " + field);
  }
  return choices[number];
}

template <class Request>
Request read_request(wire::Stream& stream) {
  Request request;
  if (!stream.read(request)) refuse("BAD_MESSAGE", "the call has no request");
  return request;
}

/// Waits for the client to end its stream, so that a request takes effect only once it is whole.
template <class Request>
void read_end(wire::Stream& stream) {
  stream.end_bytes();
  if (Request more; stream.read(more)) refuse("LENGTH_MISMATCH", "more was sent than was declared");
}

/// These read an array's bytes, and take memory only in proportion to what has arrived.
MatrixInput read_pattern(const v1::Matrix& matrix, wire::Stream& stream);
MatrixInput read_matrix(const v1::Matrix& matrix, wire::Stream& stream);
ValueArray read_values(const v1::Array& array, wire::Stream& stream);
void read_growing(Buffer<std::byte>& bytes, std::size_t size, wire::Stream& stream);

std::int64_t length_of(const v1::Array& array);

/// The bytes in an array of this type and length, which must be the use's columns of `rows`.
std::size_t vector_bytes(const MatrixSummary& matrix, std::int64_t rows, const Use& use,
                         v1::ElementType type, std::int64_t length);
v1::ElementType vector_type(const MatrixSummary& matrix);

HandleOptions decode_options(const v1::UploadRequest& request);
Use decode(const v1::Use& use);
TuneRequest decode(const v1::TuneRequest& request);
std::string decode_fingerprint_prefix(std::string prefix);

}  // namespace sktune::rpc
