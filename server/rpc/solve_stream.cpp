#include "server/rpc/solve_stream.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <memory>
#include <vector>

#include "server/engine/budget.h"
#include "server/rpc/replies.h"
#include "server/rpc/requests.h"
#include "server/rpc/task.h"

namespace sktune::rpc {
namespace {

/// Memory that a stream reuses for its vectors. It is page-locked on its second use: that takes
/// milliseconds, which a stream of one request would not win back.
class Vector {
 public:
  /// Returns the storage, to be given that size.
  Buffer<std::byte>& prepare(Engine& engine, std::size_t size) {
    if (size > bytes_.capacity()) {
      pin_.reset();
      bytes_ = Buffer<std::byte>();
      is_pinned_ = false;
    } else if (!is_pinned_ && size >= least_pinned_bytes) {
      pin_ = engine.pin({bytes_.data(), bytes_.capacity()});
      is_pinned_ = true;
    }
    return bytes_;
  }

 private:
  static constexpr std::size_t least_pinned_bytes = 64 << 10;

  Buffer<std::byte> bytes_;
  std::shared_ptr<void> pin_;
  bool is_pinned_ = false;
};

bool is_typed(const v1::Array& array) {
  return array.type() != v1::ELEMENT_TYPE_UNSPECIFIED;
}

/// Calls `body` with a zero of the type of the handle's vectors.
void with_element(const MatrixSummary& matrix, const auto& body) {
  matrix.is_graph() ? body(Index{}) : with_real(matrix.precision, body);
}

template <class Element>
Element to_element(double number) {
  if (std::is_integral_v<Element> &&
      !(number == std::trunc(number) && std::abs(number) <= max_rows)) {
    refuse("BAD_SOURCE", "a source is the number of a vertex");
  }
  return static_cast<Element>(number);
}

/// With a tall matrix, a few bytes of b could otherwise ask for terabytes of x.
void check_result_size(std::size_t x_bytes, std::size_t b_bytes) {
  if (x_bytes <= std::max(b_bytes, std::size_t{4} << 30)) return;
  throw Error(
      Code::resource_exhausted, "TOO_LARGE",
      "a result that is larger than its input may take 4 GiB: send fewer vectors at a time");
}

class SolveStream {
 public:
  SolveStream(Caller& caller, wire::Stream& stream) : caller_(caller), stream_(stream) {}

  void answer(const v1::SolveRequest& request) {
    const Caller::Request admission(caller_);
    const auto handle = caller_.find(request.handle());
    const MatrixSummary& matrix = handle->summary();
    RunRequest run = decode_run(request);
    run.b = read(request.b(), matrix, matrix.input_rows(run.use), run.use, b_);
    if (request.has_initial()) {
      run.initial = read(request.initial(), matrix, matrix.output_rows(run.use), run.use, initial_);
    }
    ValueArray values;
    if (request.has_values()) run.values = &(values = read_values(request.values(), stream_));
    stream_.end_bytes();

    const std::int64_t length = matrix.output_rows(run.use) * run.use.rhs_count;
    const std::size_t size = length * matrix.element_bytes();
    const std::shared_ptr<Vector> x_owner = idle_result();
    v1::SolveReply reply;
    try {
      check_result_size(size, run.b.size());
      Buffer<std::byte>& room = x_owner->prepare(caller_.engine(), size);
      room.resize(size);
      run.x = room;
      reply = run_task(caller_, *handle, run, request.task(),
                       [&](const v1::SolveReply& progress) { stream_.write(progress); });
    } catch (...) {
      return stream_.write(current_failure(caller_));
    }

    const std::span<const std::byte> x = run.x;
    if (is_typed(request.b())) {
      reply.mutable_x()->set_type(request.b().type());
      reply.mutable_x()->set_length(length);
      return stream_.write(reply, {x}, x_owner);
    }
    with_element(matrix, [&]<class Element>(Element) {
      const auto* first = reinterpret_cast<const Element*>(x.data());
      reply.mutable_x()->mutable_numbers()->Add(first, first + length);
    });
    stream_.write(reply);
  }

 private:
  std::span<const std::byte> read(const v1::Array& array, const MatrixSummary& matrix,
                                  std::int64_t rows, const Use& use, Vector& vector) {
    const std::size_t size = vector_bytes(
        matrix, rows, use, is_typed(array) ? array.type() : vector_type(matrix), length_of(array));
    caller_.account().check(host_memory, static_cast<double>(size));
    Buffer<std::byte>& bytes = vector.prepare(caller_.engine(), size);
    if (is_typed(array)) {
      read_growing(bytes, size, stream_);
    } else {
      bytes.resize(size);
      with_element(matrix, [&]<class Element>(Element) {
        std::ranges::transform(array.numbers(), reinterpret_cast<Element*>(bytes.data()),
                               to_element<Element>);
      });
    }
    return bytes;
  }

  /// One that gRPC is no longer sending from. Flow control bounds how many it holds.
  std::shared_ptr<Vector> idle_result() {
    const auto idle = std::ranges::find(results_, 1, &std::shared_ptr<Vector>::use_count);
    if (idle == results_.end()) return results_.emplace_back(std::make_shared<Vector>());
    std::atomic_thread_fence(std::memory_order_acquire);
    return *idle;
  }

  Caller& caller_;
  wire::Stream& stream_;
  Vector b_;
  Vector initial_;
  std::vector<std::shared_ptr<Vector>> results_;
};

}  // namespace

void serve_solves(Caller& caller, StripeTable& stripes, wire::Stream& stream) {
  SolveStream solves(caller, stream);
  for (v1::SolveRequest request; stream.read(request);) {
    stream.use_stripes(stripes.find(caller, request.stripes()));
    solves.answer(request);
  }
}

}  // namespace sktune::rpc
