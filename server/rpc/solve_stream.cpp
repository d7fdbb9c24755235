#include "server/rpc/solve_stream.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <vector>

#include "server/rpc/replies.h"
#include "server/rpc/requests.h"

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

class SolveStream {
 public:
  SolveStream(Engine& engine, wire::Stream& stream) : engine_(engine), stream_(stream) {}

  void answer(const v1::SolveRequest& request) {
    const auto handle = engine_.find(request.handle());
    const MatrixSummary& matrix = handle->summary();
    const Use use = decode(request.use());
    const bool is_typed = request.b().type() != v1::ELEMENT_TYPE_UNSPECIFIED;
    const std::size_t size = vector_bytes(
        matrix, use, is_typed ? request.b().type() : vector_type(matrix), length_of(request.b()));

    Buffer<std::byte>& b = b_.prepare(engine_, size);
    if (is_typed) {
      read_growing(b, size, stream_);
    } else {
      b.resize(size);
      with_real(matrix.precision, [&]<class Real>(Real) {
        std::ranges::copy(request.b().numbers(), reinterpret_cast<Real*>(b.data()));
      });
    }
    stream_.end_bytes();

    const std::shared_ptr<Vector> x_owner = idle_result();
    Buffer<std::byte>& x = x_owner->prepare(engine_, size);
    x.resize(size);
    v1::SolveReply reply;
    try {
      reply = encode(handle->run({.use = use,
                                  .b = b,
                                  .x = x,
                                  .measure_error = request.measure_error(),
                                  .verify = request.verify()}));
    } catch (...) {
      return stream_.write(current_failure());
    }

    if (is_typed) {
      *reply.mutable_x() = request.b();
      return stream_.write(reply, {x}, x_owner);
    }
    with_real(matrix.precision, [&]<class Real>(Real) {
      const auto* first = reinterpret_cast<const Real*>(x.data());
      reply.mutable_x()->mutable_numbers()->Add(first, first + size / sizeof(Real));
    });
    stream_.write(reply);
  }

 private:
  /// One that gRPC is no longer sending from. Flow control bounds how many it holds.
  std::shared_ptr<Vector> idle_result() {
    const auto idle = std::ranges::find(results_, 1, &std::shared_ptr<Vector>::use_count);
    if (idle == results_.end()) return results_.emplace_back(std::make_shared<Vector>());
    std::atomic_thread_fence(std::memory_order_acquire);
    return *idle;
  }

  Engine& engine_;
  wire::Stream& stream_;
  Vector b_;
  std::vector<std::shared_ptr<Vector>> results_;
};

}  // namespace

void serve_solves(Engine& engine, wire::Stream& stream) {
  SolveStream solves(engine, stream);
  for (v1::SolveRequest request; stream.read(request);) solves.answer(request);
}

}  // namespace sktune::rpc
